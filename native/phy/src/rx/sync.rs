//! Confirms a candidate against the long training symbols, and measures its timing, its carrier
//! offset and the DC offset under it.

use std::array::from_fn;
use std::f32::consts::TAU;
use std::sync::Arc;

use rustfft::{Fft, FftPlanner};

use super::dc;
use super::detect::{Candidate, Cue};
use super::history::{History, Samples};
use crate::Complex32;
use crate::bins::FFT_SIZE;
use crate::ofdm::{GUARD_SAMPLES, LONG_GUARD_SAMPLES, LONG_TRAINING, TRAINING_SAMPLES};

/// How far from a candidate's guess, either way, the long training symbols are sought.
const REACH_SAMPLES: usize = 64;
const LAGS: usize = 2 * REACH_SAMPLES + 1;
const FOLDED_SAMPLES: usize = 2 * REACH_SAMPLES + FFT_SIZE;
const REGION_SAMPLES: usize = FOLDED_SAMPLES + FFT_SIZE;
/// The lags over which a multipath channel's energy is gathered.
const SPREAD_LAGS: usize = 8;
/// The share of the energy that those lags must explain. Noise gives 0.13, a frame at -1 dB 0.7.
const MIN_MATCH: f32 = 0.45;
/// Paths are expected this far into the guard interval: a little early, as echoes come late.
const AIM_SAMPLES: f32 = 7.0;

pub struct Preamble {
    /// Where the short training field starts, on the first strong path.
    pub start: i64,
    /// Where the first long training symbol's FFT window starts.
    pub window: i64,
    pub cfo_rad_per_sample: f32,
    pub dc: Complex32,
}

/// The power that arrives at each lag, and how well the strongest few explain the samples.
struct Profile {
    powers: [f32; LAGS],
    strongest: usize,
    quality: f32,
    cfo_rad_per_sample: f32,
}

pub struct Synchroniser {
    fft: Arc<dyn Fft<f32>>,
    /// The spectrum of a long training symbol of unit energy, scaled for the inverse transform.
    template: [Complex32; REGION_SAMPLES],
}

impl Synchroniser {
    pub fn new() -> Self {
        let fft = FftPlanner::new().plan_fft_forward(REGION_SAMPLES);
        let symbol = LONG_TRAINING.ifft();
        let norm = (0..FFT_SIZE).map(|n| symbol.at(n).norm_sqr()).sum::<f32>().sqrt();
        let scale = 1.0 / (norm * REGION_SAMPLES as f32);
        let mut template =
            from_fn(|n| if n < FFT_SIZE { symbol.at(n) * scale } else { Complex32::ZERO });
        fft.process(&mut template);
        Self { fft, template }
    }

    /// The position up to which `acquire` reads.
    pub fn needs_until(candidate: &Candidate) -> i64 {
        candidate.long_start + (REGION_SAMPLES - REACH_SAMPLES + GUARD_SAMPLES) as i64
    }

    pub fn acquire(&self, history: &History, candidate: &Candidate) -> Option<Preamble> {
        let origin = candidate.long_start - REACH_SAMPLES as i64;
        let profile = self.search(history, candidate)?;
        let long_start = origin + profile.first_path() as i64;
        let start = long_start - (TRAINING_SAMPLES + LONG_GUARD_SAMPLES) as i64;
        let window = origin + profile.best_window();
        let dc = dc::estimate(history, start, candidate.cue);

        // The end of the long guard interval is clear of echoes of the short field.
        let clear = history.samples(window - GUARD_SAMPLES as i64 / 2);
        let cfo_rad_per_sample = refine_cfo::<{ GUARD_SAMPLES / 2 + 2 * FFT_SIZE }>(
            clear,
            dc,
            profile.cfo_rad_per_sample,
        );
        Some(Preamble { start, window, cfo_rad_per_sample, dc })
    }

    #[inline(always)]
    fn search(&self, history: &History, candidate: &Candidate) -> Option<Profile> {
        let samples =
            history.samples::<REGION_SAMPLES>(candidate.long_start - REACH_SAMPLES as i64);
        let dc = samples.mean();
        let energy = samples.energy_about(dc);
        if !energy.is_normal() {
            return None;
        }
        let gain = energy.sqrt().recip();
        let mut region = [Complex32::ZERO; REGION_SAMPLES];
        for (n, value) in region.iter_mut().enumerate() {
            *value = (samples.at(n) - dc) * gain;
        }
        // The long field gives the offset only to a whole number of subcarriers.
        let (rough, subcarriers) = match candidate.cue {
            Cue::Short { cfo_rad_per_sample } => (cfo_rad_per_sample, 0..=0),
            Cue::Long => (0.0, -2..=2),
        };
        let field = history.samples(candidate.long_start - LONG_GUARD_SAMPLES as i64);
        let cfo = refine_cfo::<TRAINING_SAMPLES>(field, dc, rough);
        subcarriers
            .map(|shift| self.correlate(&region, cfo + shift as f32 * TAU / FFT_SIZE as f32))
            .filter(|profile| profile.quality > MIN_MATCH)
            .max_by(|a, b| a.quality.total_cmp(&b.quality))
    }

    fn correlate(&self, region: &[Complex32; REGION_SAMPLES], cfo_rad_per_sample: f32) -> Profile {
        // Adding the samples to themselves one symbol later matches both symbols at once.
        let step = Complex32::cis(-cfo_rad_per_sample);
        let symbol_step = Complex32::cis(-cfo_rad_per_sample * FFT_SIZE as f32);
        let mut folded = [Complex32::ZERO; REGION_SAMPLES];
        let mut phasor = Complex32::ONE;
        for n in 0..FOLDED_SAMPLES {
            folded[n] = (region[n] + region[n + FFT_SIZE] * symbol_step) * phasor;
            phasor *= step;
        }

        // Conjugating the product lets the forward transform stand in for the inverse.
        let (mut buffer, mut scratch) = (folded, folded);
        self.fft.process_with_scratch(&mut buffer, &mut scratch);
        buffer.iter_mut().zip(&self.template).for_each(|(x, t)| *x = x.conj() * t);
        self.fft.process_with_scratch(&mut buffer, &mut scratch);
        let powers: [f32; LAGS] = from_fn(|lag| buffer[lag].norm_sqr());

        let (first, matched) = greatest(powers.windows(SPREAD_LAGS).map(|w| w.iter().sum()));
        let strongest = first + greatest(powers[first..][..SPREAD_LAGS].iter().copied()).0;
        let energy: f32 = folded[strongest..][..FFT_SIZE].iter().map(Complex32::norm_sqr).sum();
        Profile { powers, strongest, quality: matched / energy, cfo_rad_per_sample }
    }
}

impl Profile {
    /// The lags within a guard interval of the strongest that have at least `share` of its power.
    fn paths(&self, share: f32) -> impl Iterator<Item = usize> {
        let near = self.strongest.saturating_sub(GUARD_SAMPLES)..self.strongest + GUARD_SAMPLES;
        near.filter(move |&lag| {
            lag < LAGS && self.powers[lag] >= share * self.powers[self.strongest]
        })
    }

    fn first_path(&self) -> usize {
        let is_peak =
            |&lag: &usize| self.powers.get(lag + 1).is_none_or(|&p| p <= self.powers[lag]);
        self.paths(0.25).find(is_peak).unwrap_or(self.strongest)
    }

    /// The window that keeps the most power inside the guard interval, and then centres it.
    fn best_window(&self) -> i64 {
        let paths: Vec<usize> = self.paths(0.06).collect();
        let cost = |window: i64| -> f32 {
            let penalty = |&lag: &usize| {
                let delay = (lag as i64 - window) as f32;
                let outside = (1.0 - delay).max(delay - (GUARD_SAMPLES - 1) as f32).max(0.0);
                self.powers[lag] * (outside + 0.01 * (delay - AIM_SAMPLES).powi(2))
            };
            paths.iter().map(penalty).sum()
        };
        let earliest = self.strongest as i64 - GUARD_SAMPLES as i64;
        earliest + greatest((0..GUARD_SAMPLES as i64).map(|n| -cost(earliest + n))).0 as i64
    }
}

/// The offset, nearest to `rough`, that turns `samples` as they turn from one symbol to the next.
#[inline(always)]
fn refine_cfo<const N: usize>(samples: Samples<N>, dc: Complex32, rough: f32) -> f32 {
    let product = |n| (samples.at(n + FFT_SIZE) - dc) * (samples.at(n) - dc).conj();
    let turn: Complex32 = (0..N - FFT_SIZE).map(product).sum();
    rough + (turn * Complex32::cis(-rough * FFT_SIZE as f32)).arg() / FFT_SIZE as f32
}

/// The place and the value of the greatest.
fn greatest(values: impl Iterator<Item = f32>) -> (usize, f32) {
    values.enumerate().fold((0, f32::MIN), |best, next| if next.1 > best.1 { next } else { best })
}
