//! Measures a frame's signal and noise power.
//!
//! Noise is what is left of each subcarrier's gain after a second difference over three symbols.
//! Unlike an error vector, that holds neither the channel estimate's error nor the fading.

use crate::bins::{Bins, FFT_SIZE, sum};
use crate::ofdm::{USED, USED_CARRIERS};

/// Keeps a frame without any noise finite, at about 100 dB.
const MIN_NOISE: f32 = 1e-10;
/// The preamble lasts as long as this many symbols.
const PREAMBLE_SYMBOLS: f32 = 4.0;

/// What one symbol says of each subcarrier's gain, and the factor on the noise in that.
struct Sounding {
    gains: Bins,
    noise_factors: [f32; FFT_SIZE],
}

pub struct Meter {
    /// The two latest symbols; `older` indexes the one to be replaced.
    soundings: [Sounding; 2],
    older: usize,
    noise_total: f32,
    power_total: f32,
    symbols: f32,
}

impl Meter {
    /// Starts from the gains in the two long training symbols.
    #[inline(always)]
    pub fn new(first: Bins, second: Bins) -> Self {
        let power = sum(|k| first.at(k).norm_sqr() + second.at(k).norm_sqr()) / 2.0;
        Self {
            noise_total: sum(|k| (first.at(k) - second.at(k)).norm_sqr()) / 2.0,
            power_total: power * PREAMBLE_SYMBOLS,
            symbols: 0.0,
            soundings: [first, second]
                .map(|gains| Sounding { gains, noise_factors: [1.0; FFT_SIZE] }),
            older: 0,
        }
    }

    #[inline(always)]
    pub fn update(&mut self, received: &Bins, sent: &Bins) {
        let mut new = Sounding { gains: Bins::ZERO, noise_factors: [0.0; FFT_SIZE] };
        for (k, used) in USED.iter().enumerate() {
            let factor = 1.0 / (sent.at(k).norm_sqr() + (1.0 - used));
            new.gains.set(k, received.at(k) * sent.at(k).conj() * factor);
            new.noise_factors[k] = factor;
        }
        let (old, middle) = (&self.soundings[self.older], &self.soundings[1 - self.older]);
        self.noise_total += sum(|k| {
            let bend = new.gains.at(k) - middle.gains.at(k) * 2.0 + old.gains.at(k);
            let factor =
                new.noise_factors[k] + 4.0 * middle.noise_factors[k] + old.noise_factors[k];
            bend.norm_sqr() / factor
        });
        self.power_total += sum(|k| received.at(k).norm_sqr() * USED[k]);
        self.symbols += 1.0;
        self.soundings[self.older] = new;
        self.older = 1 - self.older;
    }

    /// Multiplies each subcarrier by `turns`, as moving the FFT window does.
    pub fn turn(&mut self, turns: &Bins) {
        self.soundings.iter_mut().for_each(|sounding| sounding.gains.multiply(turns));
    }

    /// The noise power on one subcarrier.
    pub fn noise(&self) -> f32 {
        (self.noise_total / ((self.symbols + 1.0) * USED_CARRIERS as f32)).max(MIN_NOISE)
    }

    /// Mean signal power over the noise in the whole sampled band, unused subcarriers included.
    pub fn snr_db(&self) -> f32 {
        let power = self.power_total / (self.symbols + PREAMBLE_SYMBOLS);
        let signal = (power - self.noise() * USED_CARRIERS as f32).max(MIN_NOISE);
        10.0 * (signal / (self.noise() * FFT_SIZE as f32)).log10()
    }
}
