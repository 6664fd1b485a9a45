//! A streaming test channel: carrier offset, then white Gaussian noise.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};
use std::f64::consts::TAU;

use crate::simd::widest;
use crate::{Complex32, Error, SAMPLE_RATE_HZ};

/// Noise and phase are made for whole blocks, so that where a buffer ends changes nothing.
const BLOCK_SAMPLES: usize = 256;
const LANES: usize = 16;

pub struct Channel {
    noise_rms: f32,
    random: Random,
    turns_per_block: f64,
    /// The carrier's phase at the start of the next block.
    turns: f64,
    /// The carrier's rotation since the start of a block.
    ramp: [Complex32; BLOCK_SAMPLES],
    phasor: Complex32,
    noise: [Complex32; BLOCK_SAMPLES],
    used_samples: usize,
}

impl Channel {
    /// `snr_db` compares a signal of power 1 with the noise in the full 10 MHz; infinity is none.
    pub fn new(snr_db: f64, cfo_hz: f64, seed: u64) -> Result<Self, Error> {
        if !(-100.0..=f64::INFINITY).contains(&snr_db) {
            return Err(Error::SnrDb(snr_db));
        }
        let turns_per_sample = cfo_hz / SAMPLE_RATE_HZ;
        if !(-0.5..=0.5).contains(&turns_per_sample) {
            return Err(Error::CfoHz(cfo_hz));
        }
        Ok(Self {
            noise_rms: 10_f64.powf(-snr_db / 20.0) as f32,
            random: Random::new(seed),
            turns_per_block: turns_per_sample * BLOCK_SAMPLES as f64,
            turns: 0.0,
            ramp: std::array::from_fn(|n| phasor(turns_per_sample * n as f64)),
            phasor: Complex32::ONE,
            noise: [Complex32::ZERO; BLOCK_SAMPLES],
            used_samples: BLOCK_SAMPLES,
        })
    }

    /// Passes the next part of the stream through the channel, in place.
    pub fn apply(&mut self, mut samples: &mut [Complex32]) {
        widest(
            #[inline(always)]
            move || {
                while !samples.is_empty() {
                    if self.used_samples == BLOCK_SAMPLES {
                        self.start_block();
                    }
                    let from = self.used_samples;
                    let (now, later) =
                        samples.split_at_mut(samples.len().min(BLOCK_SAMPLES - from));
                    let effects = self.ramp[from..].iter().zip(&self.noise[from..]);
                    for (sample, (ramp, noise)) in now.iter_mut().zip(effects) {
                        *sample = *sample * (ramp * self.phasor) + noise;
                    }
                    self.used_samples += now.len();
                    samples = later;
                }
            },
        );
    }

    #[inline(always)]
    fn start_block(&mut self) {
        self.used_samples = 0;
        self.phasor = phasor(self.turns);
        self.turns = (self.turns + self.turns_per_block).fract();
        let mut words = [[0; LANES]; 2 * BLOCK_SAMPLES / LANES];
        for row in &mut words {
            self.random.fill(row);
        }
        let (radius_bits, angle_bits) = words.as_flattened().split_at(BLOCK_SAMPLES);
        // The Box-Muller transform. The compiler vectorises it only as two loops.
        let mut radii = [0.0; BLOCK_SAMPLES];
        for (value, &bits) in radii.iter_mut().zip(radius_bits) {
            *value = radius(bits) * self.noise_rms;
        }
        for (noise, (&radius, &bits)) in self.noise.iter_mut().zip(radii.iter().zip(angle_bits)) {
            *noise = direction(bits) * radius;
        }
    }
}

fn phasor(turns: f64) -> Complex32 {
    let (sin, cos) = (TAU * turns).sin_cos();
    Complex32::new(cos as f32, sin as f32)
}

/// The magnitude of complex Gaussian noise of power 1. Its tail ends at 6.6 standard deviations.
///
/// Here and below, series good to about 1e-6 stand in for library calls, which do not vectorise.
#[inline(always)]
fn radius(bits: u32) -> f32 {
    // A uniform number in (0, 1], split as 2^exponent * mantissa with the mantissa around 1.
    let uniform = ((bits >> 1) as i32 as f32 + 0.5) / (1_u32 << 31) as f32;
    let exponent = (uniform.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa = f32::from_bits((uniform.to_bits() as i32 - (exponent << 23)) as u32);
    let z = (mantissa - 1.0) / (mantissa + 1.0);
    let series = polynomial(z * z, [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0]);
    (exponent as f32 * LN_2 + z * series).abs().sqrt()
}

/// A uniform point on the unit circle.
#[inline(always)]
fn direction(bits: u32) -> Complex32 {
    // An angle in the right half-plane; the lowest bit mirrors it into the left one.
    let x = (bits as i32 >> 1) as f32 * (FRAC_PI_2 / (1 << 30) as f32);
    let sin = x * polynomial(x * x, const { taylor_coefficients(1) });
    let cos = polynomial(x * x, const { taylor_coefficients(0) });
    Complex32::new(f32::from_bits(cos.to_bits() ^ bits << 31), sin)
}

/// The series in x^2 of cos(x) when `first` is 0, and of sin(x) / x when it is 1.
const fn taylor_coefficients(first: usize) -> [f32; 6] {
    let mut terms = [1.0; 6];
    let mut n = 1;
    while n < terms.len() {
        terms[n] = -terms[n - 1] / ((2 * n + first) * (2 * n + first - 1)) as f32;
        n += 1;
    }
    terms
}

#[inline(always)]
fn polynomial<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    coefficients[..N - 1].iter().rev().fold(coefficients[N - 1], |value, term| value * x + term)
}

/// The next output of SplitMix64.
pub(crate) fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (*state ^ *state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// Blackman and Vigna's xoshiro128++, several streams side by side, seeded by SplitMix64.
struct Random([[u32; LANES]; 4]);

impl Random {
    fn new(mut seed: u64) -> Self {
        Self([[(); LANES]; 4].map(|row| row.map(|()| split_mix(&mut seed) as u32)))
    }

    #[inline(always)]
    fn fill(&mut self, words: &mut [u32; LANES]) {
        let [a, b, c, d] = &mut self.0;
        for i in 0..LANES {
            words[i] = a[i].wrapping_add(d[i]).rotate_left(7).wrapping_add(a[i]);
            let shifted = b[i] << 9;
            c[i] ^= a[i];
            d[i] ^= b[i];
            b[i] ^= c[i];
            a[i] ^= d[i];
            c[i] ^= shifted;
            d[i] = d[i].rotate_left(11);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_match_the_library_functions() {
        for bits in (0..=u32::MAX).step_by(65_521).chain([1, 2, u32::MAX]) {
            let power = -((f64::from(bits >> 1) + 0.5) / 2_f64.powi(31)).ln();
            let noise = direction(bits.reverse_bits()) * radius(bits);
            assert!((f64::from(noise.norm_sqr()) - power).abs() < 1e-5 * (1.0 + power));
        }
    }
}
