//! The most recent samples, addressed by their position in the stream.

use crate::Complex32;
use crate::simd::sum;

/// How far behind the newest sample any stage may read.
const KEPT_SAMPLES: usize = 1024;
/// The most that may be appended at once.
pub const CHUNK_SAMPLES: usize = 2048;
const CAPACITY_SAMPLES: usize = 4 * CHUNK_SAMPLES;
/// Sums of squares of anything greater would overflow.
const MAX_AMPLITUDE: f32 = 1e17;

/// Consecutive samples, their parts apart as vector instructions want them.
#[derive(Clone, Copy)]
pub struct Samples<'a, const N: usize> {
    pub re: &'a [f32; N],
    pub im: &'a [f32; N],
}

impl<const N: usize> Samples<'_, N> {
    #[inline(always)]
    pub fn at(&self, n: usize) -> Complex32 {
        Complex32::new(self.re[n], self.im[n])
    }

    #[inline(always)]
    pub fn mean(&self) -> Complex32 {
        Complex32::new(sum::<N>(|n| self.re[n]), sum::<N>(|n| self.im[n])) / N as f32
    }

    #[inline(always)]
    pub fn energy_about(&self, centre: Complex32) -> f32 {
        sum::<N>(|n| (self.at(n) - centre).norm_sqr())
    }
}

pub struct History {
    re: Vec<f32>,
    im: Vec<f32>,
    first: i64,
    length: usize,
}

impl History {
    /// Silence precedes the stream, so that a frame may start before sample 0.
    pub fn new() -> Self {
        let silence = vec![0.0; CAPACITY_SAMPLES];
        Self {
            re: silence.clone(),
            im: silence,
            first: -(KEPT_SAMPLES as i64),
            length: KEPT_SAMPLES,
        }
    }

    /// The position of the next sample to arrive.
    pub fn end(&self) -> i64 {
        self.first + self.length as i64
    }

    /// Appends samples, with zero in place of NaN, infinities and absurd values.
    #[inline(always)]
    pub fn append(&mut self, chunk: &[Complex32]) {
        if self.length + chunk.len() > CAPACITY_SAMPLES {
            let stale = self.length - KEPT_SAMPLES;
            self.re.copy_within(stale..self.length, 0);
            self.im.copy_within(stale..self.length, 0);
            self.first += stale as i64;
            self.length = KEPT_SAMPLES;
        }
        let sane = |value: f32| if value.abs() < MAX_AMPLITUDE { value } else { 0.0 };
        let free = self.re[self.length..].iter_mut().zip(&mut self.im[self.length..]);
        for ((re, im), sample) in free.zip(chunk) {
            (*re, *im) = (sane(sample.re), sane(sample.im));
        }
        self.length += chunk.len();
    }

    /// The `N` samples from `start`, all of which must have arrived.
    #[inline(always)]
    pub fn samples<const N: usize>(&self, start: i64) -> Samples<'_, N> {
        debug_assert!(start + N as i64 <= self.end());
        let [re, im] = [&self.re, &self.im].map(|part| {
            part[(start - self.first) as usize..].first_chunk().expect("the samples have arrived")
        });
        Samples { re, im }
    }

    /// The samples from `start` to the newest.
    pub fn since(&self, start: i64) -> impl Iterator<Item = Complex32> + Clone {
        let range = ((start - self.first) as usize).min(self.length)..self.length;
        self.re[range.clone()].iter().zip(&self.im[range]).map(|(&re, &im)| Complex32::new(re, im))
    }
}
