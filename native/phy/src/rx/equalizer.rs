//! Follows one frame's carrier phase, channel and symbol timing.

use std::f64::consts::TAU;

use super::frontend::FrontEnd;
use super::history::{History, Samples};
use super::kalman::Kalman;
use super::meter::Meter;
use super::response::Response;
use super::sync::Preamble;
use crate::bins::{Bins, FFT_SIZE, complex_sum, sum};
use crate::ofdm::{LONG_TRAINING, PILOTS, SAMPLE_RATE_HZ, SYMBOL_SAMPLES, USED, pilot_polarity};
use crate::{Complex32, Rate};

/// The variance, in square radians, that the oscillators' phase noise adds per symbol.
const PHASE_WANDER: f32 = 0.02 * 0.02;
/// The same for the frequency, in radians per symbol. It moves as a transmitter's amplifier warms.
const FREQUENCY_WANDER: f32 = 0.002 * 0.002;
/// From the middle of the two training windows to the window of SIGNAL.
const FIRST_STEP_SYMBOLS: f32 = (FFT_SIZE / 2 + SYMBOL_SAMPLES) as f32 / SYMBOL_SAMPLES as f32;
/// Symbols between checks of the timing. At `MAX_DRIFT` the outer subcarriers turn by 0.4 rad.
const TIMING_SYMBOLS: usize = 16;
/// Three times what two radios within the +-20 ppm of 17.3.9.6 can differ by. Fading also changes
/// the channel's mean delay, and this keeps the window from chasing it.
const MAX_DRIFT: f32 = 120e-6;
/// The window moves once it is this far off: over half a sample, so that noise cannot rock it.
const MAX_LAG_SAMPLES: f32 = 0.6;
/// A channel that has fallen 30 dB below its start has nobody sending on it.
const MIN_POWER: f32 = 1e-3;

/// One symbol, ready for demapping.
pub struct Observation {
    /// The subcarriers times the channel's conjugate.
    pub matched: Bins,
    /// The channel's power on each.
    pub gains: [f32; FFT_SIZE],
    received: Bins,
    /// The part of the phase that `received` still has.
    phase_rad: f32,
}

pub struct Equalizer {
    front_end: FrontEnd,
    response: Response,
    meter: Meter,
    /// The next symbol's number, SIGNAL being 0, and the start of its window.
    symbol: usize,
    window: i64,
    /// Symbols since the last one that was learnt from.
    unlearnt_symbols: usize,
    /// What the carrier does on top of the preamble's offset.
    phase_rad: f64,
    frequency_rad_per_symbol: f32,
    phase_filter: Kalman,
    /// The response at the last check of the timing, and what it gained in all up to then.
    checked: Bins,
    response_phase_rad: f32,
    drift_samples: f32,
    shifted_samples: i64,
    first_cfo_rad_per_sample: f32,
}

impl Equalizer {
    #[inline(always)]
    pub fn new(history: &History, preamble: &Preamble) -> Self {
        let mut front_end = FrontEnd::new(history, preamble);
        let [first, second] = [0, FFT_SIZE as i64].map(|offset| {
            let window = preamble.window + offset;
            let received = front_end.spectrum(history.samples(window), window, 0.0);
            Bins::from_fn(|k| received.at(k) * LONG_TRAINING.re[k])
        });
        let meter = Meter::new(first, second);
        let noise = meter.noise();
        let response = Response::new(Bins::from_fn(|k| (first.at(k) + second.at(k)) * 0.5), noise);

        // The variance of the preamble's offset, from 72 products of samples, plus Doppler.
        let noise_to_signal = 10_f32.powf(-meter.snr_db() / 10.0).min(2.0);
        let variance = 0.02 * noise_to_signal * (1.0 + noise_to_signal / 2.0) + 0.02 * 0.02;
        let mut phase_filter = Kalman::new(0.0, variance);
        phase_filter.predict(FIRST_STEP_SYMBOLS, PHASE_WANDER, FREQUENCY_WANDER);
        Self {
            front_end,
            checked: response.smooth,
            response,
            meter,
            symbol: 0,
            unlearnt_symbols: 1,
            window: preamble.window + (FFT_SIZE + SYMBOL_SAMPLES) as i64,
            phase_rad: 0.0,
            frequency_rad_per_symbol: 0.0,
            phase_filter,
            response_phase_rad: 0.0,
            drift_samples: 0.0,
            shifted_samples: 0,
            first_cfo_rad_per_sample: preamble.cfo_rad_per_sample,
        }
    }

    pub fn symbol(&self) -> usize {
        self.symbol
    }

    /// Where the samples for the next `observe` start.
    pub fn window(&self) -> i64 {
        self.window
    }

    /// Whether anything is still being received.
    #[inline(always)]
    pub fn has_signal(&self) -> bool {
        let power = sum(|k| self.response.smooth.at(k).norm_sqr()) / FFT_SIZE as f32;
        (MIN_POWER..f32::INFINITY).contains(&power)
    }

    /// The next symbol, its phase corrected by its pilots.
    #[inline(always)]
    pub fn observe(&mut self, samples: Samples<FFT_SIZE>) -> Observation {
        let received = self.front_end.spectrum(samples, self.window, self.phase_rad);
        let channel = &self.response.smooth;
        let mut gains = [0.0; FFT_SIZE];
        for (k, gain) in gains.iter_mut().enumerate() {
            *gain = channel.at(k).norm_sqr() * USED[k];
        }

        let (mut pilots, mut pilot_power) = (Complex32::ZERO, 0.0);
        for (k, value) in PILOTS {
            pilots += received.at(k) * channel.at(k).conj() * value;
            pilot_power += gains[k];
        }
        let phase_rad = self.learn_phase(pilots * pilot_polarity(self.symbol), pilot_power);
        let back = Complex32::cis(-phase_rad);
        let matched = Bins::from_fn(|k| received.at(k) * back * self.response.smooth.at(k).conj());
        Observation { matched, gains, received, phase_rad }
    }

    /// Whether `learn` should be called for the symbol just observed.
    ///
    /// Learning costs as much as all the rest of a symbol's decoding. So after the first few
    /// symbols, coarse constellations learn from only some, and the others make do with pilots.
    pub fn wants_to_learn(&self, rate: Rate) -> bool {
        let stride = match rate.carrier_bits {
            1 | 2 => 4,
            4 => 2,
            _ => 1,
        };
        self.symbol < stride || self.unlearnt_symbols >= stride
    }

    /// Learns from what the decoder believes was `sent`.
    #[inline(always)]
    pub fn learn(&mut self, seen: &Observation, sent: &Bins) {
        let agreement = complex_sum(|k| seen.matched.at(k) * sent.at(k).conj());
        self.learn_phase(agreement, sum(|k| seen.gains[k] * sent.at(k).norm_sqr()));

        // The whole of the common phase is taken out, lest the two filters both correct it.
        let turn = Complex32::cis(seen.phase_rad + agreement.arg());
        let expected = |k| self.response.smooth.at(k) * sent.at(k) * turn;
        self.front_end.learn_dc(&Bins::from_fn(|k| seen.received.at(k) - expected(k)));
        let received = Bins::from_fn(|k| seen.received.at(k) * turn.conj());
        self.meter.update(&received, sent);
        let since = std::mem::take(&mut self.unlearnt_symbols);
        self.response.update(&received, sent, self.meter.noise(), since as f32);
    }

    /// Moves on to the next symbol.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.phase_rad += f64::from(self.frequency_rad_per_symbol);
        self.phase_filter.predict(1.0, PHASE_WANDER, FREQUENCY_WANDER);
        self.symbol += 1;
        self.unlearnt_symbols += 1;
        self.window += SYMBOL_SAMPLES as i64;
        if self.symbol.is_multiple_of(TIMING_SYMBOLS) {
            self.follow_clock();
        }
    }

    /// Takes the correlation with known subcarriers of this `power`; returns the step in phase.
    #[inline(always)]
    fn learn_phase(&mut self, correlation: Complex32, power: f32) -> f32 {
        let power = power.max(MIN_POWER);
        let error_rad = correlation.im / power.max(correlation.re);
        let (gain, rate_gain) = self.phase_filter.update(self.meter.noise() / (2.0 * power));
        self.phase_rad += f64::from(gain * error_rad);
        self.frequency_rad_per_symbol += rate_gain * error_rad;
        gain * error_rad
    }

    /// A clock offset shows as a growing delay in the response. The window moves to keep up.
    #[inline(always)]
    fn follow_clock(&mut self) {
        let (phase_rad, delay_samples) = self.response.change_since(&self.checked);
        if delay_samples.abs() < 1.0 {
            self.response_phase_rad += phase_rad;
            let limit = MAX_DRIFT * (self.symbol * SYMBOL_SAMPLES) as f32;
            self.drift_samples = (self.drift_samples + delay_samples).clamp(-limit, limit);
        }
        let behind = self.drift_samples - self.shifted_samples as f32;
        if behind.abs() > MAX_LAG_SAMPLES {
            let step = behind.signum() as i64;
            let rad_per_bin = (TAU * step as f64 / FFT_SIZE as f64) as f32;
            let turns = Bins::from_fn(|k| Complex32::cis(rad_per_bin * k as f32));
            self.response.turn(&turns);
            self.meter.turn(&turns);
            self.window += step;
            self.shifted_samples += step;
        }
        self.checked = self.response.smooth;
    }

    pub fn snr_db(&self) -> f32 {
        self.meter.snr_db()
    }

    /// The mean carrier offset so far.
    pub fn cfo_hz(&self) -> f64 {
        let samples = (self.symbol as f64 + f64::from(FIRST_STEP_SYMBOLS)) * SYMBOL_SAMPLES as f64;
        let extra = (self.phase_rad + f64::from(self.response_phase_rad)) / samples;
        (f64::from(self.first_cfo_rad_per_sample) + extra) * SAMPLE_RATE_HZ / TAU
    }
}
