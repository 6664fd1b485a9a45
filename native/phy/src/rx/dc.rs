//! The first estimate of the receiver's DC offset under a frame.
//!
//! The short training field has no tone within four subcarriers of DC, so a tapered mean over it
//! sees the offset alone. In any other part of a frame a carrier offset moves a tone onto DC.

use std::f32::consts::PI;

use super::detect::Cue;
use super::history::History;
use crate::Complex32;
use crate::bins::FFT_SIZE;
use crate::ofdm::{GUARD_SAMPLES, SHORT_PERIOD_SAMPLES as PERIOD, TRAINING_SAMPLES};

const LONG_SAMPLES: usize = 2 * FFT_SIZE;
/// The first period is left out, as it holds the transmitter's ramp and the last frame's echo.
const MAX_PERIODS: usize = TRAINING_SAMPLES / PERIOD - 1;
/// With fewer, the taper lets in as much of the tones as the long field would.
const MIN_PERIODS: usize = 2;
/// A period with this many times the long field's power dates from before the gain had settled.
const UNSETTLED_POWER: f32 = 1.8;

/// `start` is where the short training field starts.
pub fn estimate(history: &History, start: i64, cue: Cue) -> Complex32 {
    let end = start + TRAINING_SAMPLES as i64;
    let long = history.samples::<LONG_SAMPLES>(end + GUARD_SAMPLES as i64);
    let rough = long.mean();
    let limit = UNSETTLED_POWER * long.energy_about(rough) * PERIOD as f32 / LONG_SAMPLES as f32;
    let is_settled =
        |&at: &i64| at >= 0 && history.samples::<PERIOD>(at).energy_about(rough) < limit;
    let periods =
        (1..=MAX_PERIODS).map(|n| end - (n * PERIOD) as i64).take_while(is_settled).count();
    if matches!(cue, Cue::Long) || periods < MIN_PERIODS {
        return rough;
    }

    let length = periods * PERIOD;
    let step = Complex32::cis(PI / length as f32);
    let mut phasor = Complex32::cis(PI / (2 * length) as f32);
    let (mut total, mut weights) = (Complex32::ZERO, 0.0);
    for sample in history.since(end - length as i64).take(length) {
        let hann = phasor.im * phasor.im;
        total += (sample - rough) * hann;
        weights += hann;
        phasor *= step;
    }
    rough + total / weights
}
