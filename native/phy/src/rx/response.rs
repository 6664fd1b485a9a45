//! The channel's frequency response, followed through a frame.
//!
//! Each subcarrier has a value and a rate of change, so steady Doppler and clock drift leave no
//! lag. That alone would be noisy. But a channel has few paths, so the estimate is taken to the
//! delay domain and rid of the taps that do not stand out from its noise.

use std::f32::consts::TAU;

use super::kalman::Kalman;
use crate::Complex32;
use crate::bins::{Bins, FFT_SIZE, complex_sum, sum};
use crate::ofdm::{USED, USED_CARRIERS, carrier};

/// The variance of the response's change per symbol. A Doppler shift of 900 Hz is 0.045 rad.
const FIRST_RATE_VARIANCE: f32 = 0.04 * 0.04;
/// How much that rate wanders per symbol. More follows faster fading and lets in more noise.
const RATE_WANDER: f32 = 4e-5;
/// The filter is tuned as if there were this much noise at least: 27 dB. Beyond that a radio's
/// distortion matters more, and faster tracking would gain nothing.
const MIN_NOISE: f32 = 2e-3;
/// A tap is dropped unless it has this many times the power of the noise in it.
const TAP_THRESHOLD: f32 = 3.0;
/// Passes over the training symbols' estimate, for the unused subcarriers to settle.
const FIRST_PASSES: usize = 6;

pub struct Response {
    /// The best estimate. In the unused subcarriers it is what the taps extrapolate to.
    pub smooth: Bins,
    raw: Bins,
    /// How far past the last known symbol `raw` has been extrapolated.
    lead_symbols: f32,
    rate: Bins,
    filter: Kalman,
}

impl Response {
    /// Starts from the mean of the two training symbols, each with `noise` on every subcarrier.
    #[inline(always)]
    pub fn new(raw: Bins, noise: f32) -> Self {
        let filter = Kalman::new(noise.max(MIN_NOISE) / 2.0, FIRST_RATE_VARIANCE);
        let mut response =
            Self { smooth: Bins::ZERO, raw, lead_symbols: 0.0, rate: Bins::ZERO, filter };
        for _ in 0..FIRST_PASSES {
            response.denoise(noise / 2.0);
        }
        response
    }

    /// Learns from a symbol whose content is known, `since` symbols after the last such.
    ///
    /// `smooth` then holds the response expected midway through the next `since` symbols.
    #[inline(always)]
    pub fn update(&mut self, received: &Bins, sent: &Bins, noise: f32, since: f32) {
        let assumed_noise = noise.max(MIN_NOISE);
        self.filter.predict(since, 0.0, RATE_WANDER * since);
        let (gain, rate_gain) = self.filter.update(assumed_noise);
        let (catch_up, lead) = (since - self.lead_symbols, (since + 1.0) / 2.0);
        for k in 0..FFT_SIZE {
            let (raw, point) = (self.raw.at(k) + self.rate.at(k) * catch_up, sent.at(k));
            // Outer points of a constellation tell more than inner ones.
            let weight = 1.0 / (1.0 - gain + gain * point.norm_sqr());
            let error = (received.at(k) - raw * point) * point.conj() * weight;
            let rate = self.rate.at(k) + error * rate_gain;
            self.rate.set(k, rate);
            self.raw.set(k, raw + error * gain + rate * lead);
        }
        self.lead_symbols = lead;
        self.denoise(self.filter.variance_after(lead) * noise / assumed_noise);
    }

    #[inline(always)]
    fn denoise(&mut self, variance: f32) {
        // Zeros in the unused subcarriers would smear every path over all the taps.
        let filled = |k| self.raw.at(k) + self.smooth.at(k) * (1.0 - USED[k]);
        let taps = Bins::from_fn(filled).ifft();
        let floor = TAP_THRESHOLD * variance * USED_CARRIERS as f32;
        let kept = |n| {
            let tap: Complex32 = taps.at(n);
            let share = 1.0 - floor / tap.norm_sqr();
            tap * (if share > 0.0 { share } else { 0.0 } / FFT_SIZE as f32)
        };
        self.smooth = Bins::from_fn(kept).fft();
    }

    /// The phase in radians and the delay in samples that the response has gained on `earlier`.
    #[inline(always)]
    pub fn change_since(&self, earlier: &Bins) -> (f32, f32) {
        let turned = Bins::from_fn(|k| self.smooth.at(k) * earlier.at(k).conj() * USED[k]);
        let common = complex_sum(|k| turned.at(k));
        let relative = Bins::from_fn(|k| turned.at(k) * common.conj());
        let centre = sum(|k| relative.re[k] * carrier(k) as f32) / common.norm_sqr();
        let offset = |k| carrier(k) as f32 - centre;
        let slope =
            sum(|k| relative.im[k] * offset(k)) / sum(|k| relative.re[k] * offset(k).powi(2));
        (common.arg() - slope * centre, -slope * FFT_SIZE as f32 / TAU)
    }

    /// Multiplies each subcarrier by `turns`, as moving the FFT window does.
    pub fn turn(&mut self, turns: &Bins) {
        for bins in [&mut self.smooth, &mut self.raw, &mut self.rate] {
            bins.multiply(turns);
        }
    }
}
