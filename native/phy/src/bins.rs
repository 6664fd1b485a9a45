//! Sixty-four complex numbers, laid out so that loops over them compile to vector instructions.

use std::sync::{Arc, LazyLock};

use rustfft::{Fft, FftPlanner};

use crate::Complex32;
use crate::simd;

pub const FFT_SIZE: usize = 64;

static FORWARD: LazyLock<Arc<dyn Fft<f32>>> =
    LazyLock::new(|| FftPlanner::new().plan_fft_forward(FFT_SIZE));

/// The samples, the subcarriers or the channel taps of one OFDM symbol.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Bins {
    pub re: [f32; FFT_SIZE],
    pub im: [f32; FFT_SIZE],
}

impl Bins {
    pub const ZERO: Self = Self { re: [0.0; FFT_SIZE], im: [0.0; FFT_SIZE] };

    #[inline(always)]
    pub fn from_fn(value: impl Fn(usize) -> Complex32) -> Self {
        let mut bins = Self::ZERO;
        for k in 0..FFT_SIZE {
            bins.set(k, value(k));
        }
        bins
    }

    #[inline(always)]
    pub fn at(&self, k: usize) -> Complex32 {
        Complex32::new(self.re[k], self.im[k])
    }

    #[inline(always)]
    pub fn set(&mut self, k: usize, value: Complex32) {
        (self.re[k], self.im[k]) = (value.re, value.im);
    }

    pub fn multiply(&mut self, factors: &Self) {
        *self = Self::from_fn(|k| self.at(k) * factors.at(k));
    }

    /// The forward transform, not normalised.
    #[inline(always)]
    pub fn fft(&self) -> Self {
        transform(|n| self.at(n), |value| value)
    }

    /// The inverse transform, not normalised.
    #[inline(always)]
    pub fn ifft(&self) -> Self {
        transform(|k| self.at(k).conj(), |value| value.conj())
    }
}

#[inline(always)]
fn transform(input: impl Fn(usize) -> Complex32, output: impl Fn(Complex32) -> Complex32) -> Bins {
    let mut buffer = [Complex32::ZERO; FFT_SIZE];
    for (n, value) in buffer.iter_mut().enumerate() {
        *value = input(n);
    }
    FORWARD.process_with_scratch(&mut buffer, &mut [Complex32::ZERO; FFT_SIZE]);
    Bins::from_fn(|k| output(buffer[k]))
}

/// The sum of `term` over all bins.
#[inline(always)]
pub fn sum(term: impl Fn(usize) -> f32) -> f32 {
    simd::sum::<FFT_SIZE>(term)
}

#[inline(always)]
pub fn complex_sum(term: impl Fn(usize) -> Complex32) -> Complex32 {
    Complex32::new(sum(|k| term(k).re), sum(|k| term(k).im))
}
