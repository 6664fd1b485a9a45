//! The most recent samples, addressed by their position in the stream.

use crate::Complex32;

/// How far behind the newest sample any stage may read.
const KEPT_SAMPLES: usize = 1024;
/// The most that may be appended at once.
pub const CHUNK_SAMPLES: usize = 2048;
const CAPACITY_SAMPLES: usize = 4 * CHUNK_SAMPLES;
/// Sums of squares of anything greater would overflow.
const MAX_AMPLITUDE: f32 = 1e17;

pub struct History {
    samples: Vec<Complex32>,
    first: i64,
}

impl History {
    /// Silence precedes the stream, so that a frame may start before sample 0.
    pub fn new() -> Self {
        Self { samples: vec![Complex32::ZERO; KEPT_SAMPLES], first: -(KEPT_SAMPLES as i64) }
    }

    /// The position of the next sample to arrive.
    pub fn end(&self) -> i64 {
        self.first + self.samples.len() as i64
    }

    /// Appends samples, with zero in place of NaN, infinities and absurd values.
    #[inline(always)]
    pub fn append(&mut self, chunk: &[Complex32]) {
        if self.samples.len() + chunk.len() > CAPACITY_SAMPLES {
            let stale = self.samples.len() - KEPT_SAMPLES;
            self.samples.drain(..stale);
            self.first += stale as i64;
        }
        let sane = |value: f32| if value.abs() < MAX_AMPLITUDE { value } else { 0.0 };
        let from = self.samples.len();
        self.samples.extend_from_slice(chunk);
        for sample in &mut self.samples[from..] {
            *sample = Complex32::new(sane(sample.re), sane(sample.im));
        }
    }

    #[inline(always)]
    pub fn slice(&self, start: i64, length: usize) -> &[Complex32] {
        &self.samples[(start - self.first) as usize..][..length]
    }

    #[inline(always)]
    pub fn array<const N: usize>(&self, start: i64) -> &[Complex32; N] {
        self.slice(start, N).try_into().expect("the slice has N samples")
    }
}
