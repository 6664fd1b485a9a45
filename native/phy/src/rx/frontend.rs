//! From samples to subcarriers: removes the DC offset, the input's scale and the carrier's phase.

use std::f64::consts::TAU;

use super::history::{History, Samples};
use super::sync::Preamble;
use crate::Complex32;
use crate::bins::{Bins, FFT_SIZE, complex_sum};
use crate::ofdm::USED_CARRIERS;

/// The preamble's estimate of the DC offset counts for this many symbols.
const FIRST_DC_WEIGHT: f32 = 1.0;
/// Older symbols fade from the estimate, which lets it follow a radio that is still settling.
const MAX_DC_WEIGHT: f32 = 16.0;

pub struct FrontEnd {
    origin: i64,
    cfo_rad_per_sample: f64,
    dc: Complex32,
    dc_weight: f32,
    /// Undoes the carrier offset within one window, and scales subcarriers to a mean power of 1.
    ramp: Bins,
    /// Takes a spectrum to the mean of the input samples behind it.
    to_mean: Bins,
    /// The rotation that the latest window was given.
    phasor: Complex32,
}

impl FrontEnd {
    #[inline(always)]
    pub fn new(history: &History, preamble: &Preamble) -> Self {
        let samples = history.samples::<{ 2 * FFT_SIZE }>(preamble.window);
        let energy = samples.energy_about(preamble.dc) / 2.0;
        let gain = (USED_CARRIERS as f32 / FFT_SIZE as f32).sqrt() / energy.sqrt();

        let step = Complex32::cis(-preamble.cfo_rad_per_sample);
        let mut turns = Bins::ZERO;
        let mut phasor = Complex32::ONE;
        for n in 0..FFT_SIZE {
            turns.set(n, phasor);
            phasor *= step;
        }
        let leak = turns.fft();
        let scale = 1.0 / (gain * (FFT_SIZE * FFT_SIZE) as f32);
        Self {
            origin: preamble.window,
            cfo_rad_per_sample: preamble.cfo_rad_per_sample.into(),
            dc: preamble.dc,
            dc_weight: FIRST_DC_WEIGHT,
            ramp: Bins::from_fn(|n| turns.at(n) * gain),
            to_mean: Bins::from_fn(|k| leak.at(k).conj() * scale),
            phasor: Complex32::ONE,
        }
    }

    /// The subcarriers in the window at `position`, turned back by a further `phase_rad`.
    #[inline(always)]
    pub fn spectrum(&mut self, samples: Samples<FFT_SIZE>, position: i64, phase_rad: f64) -> Bins {
        let angle = self.cfo_rad_per_sample * (position - self.origin) as f64 + phase_rad;
        let whole_turns = (angle * (1.0 / TAU)) as i64;
        self.phasor = Complex32::cis((whole_turns as f64 * TAU - angle) as f32);
        Bins::from_fn(|n| (samples.at(n) - self.dc) * (self.ramp.at(n) * self.phasor)).fft()
    }

    /// Learns the DC offset from what the frame does not explain in the latest spectrum.
    ///
    /// A plain mean would not do: under a carrier offset it holds one of the data subcarriers.
    #[inline(always)]
    pub fn learn_dc(&mut self, unexplained: &Bins) {
        let mean = complex_sum(|k| unexplained.at(k) * self.to_mean.at(k)) * self.phasor.conj();
        self.dc_weight = (self.dc_weight + 1.0).min(MAX_DC_WEIGHT);
        self.dc += mean / self.dc_weight;
    }
}
