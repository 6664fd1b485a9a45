//! Finds the rough place of preambles from their repetition, one block of 16 samples at a time.
//!
//! Each block loses its own mean, which removes any DC offset and leaves a repeating signal
//! repeating. Each correlation is divided by the power of its own two blocks, so that neither the
//! scale nor a step in gain nor an impulse can sway the result.

use std::array::from_fn;

use crate::Complex32;
use crate::bins::FFT_SIZE;
use crate::ofdm::{LONG_GUARD_SAMPLES, SHORT_PERIOD_SAMPLES, TRAINING_SAMPLES};

pub const BLOCK_SAMPLES: usize = SHORT_PERIOD_SAMPLES;
const LONG_LAG_BLOCKS: usize = FFT_SIZE / BLOCK_SAMPLES;
/// The blocks of each training field that repeat an earlier one.
const SHORT_REPEATS: usize = TRAINING_SAMPLES / BLOCK_SAMPLES - 1;
const LONG_REPEATS: usize = TRAINING_SAMPLES / BLOCK_SAMPLES - LONG_LAG_BLOCKS;

/// A training field's mean correlation is S / (S + N): 0.44 at -1 dB. Noise passes this threshold
/// in about one block in 20,000, which costs only a search for the long training symbols.
const SHORT_THRESHOLD: f32 = 0.27;
/// Well above the 1/3 that the cyclic prefixes of data symbols reach.
const LONG_THRESHOLD: f32 = 0.6;
/// How long a peak must stand before it is reported.
const HOLD_SAMPLES: i64 = 4 * BLOCK_SAMPLES as i64;

#[derive(Clone, Copy, Debug)]
pub enum Cue {
    /// The short training field, which also tells the rough carrier offset.
    Short { cfo_rad_per_sample: f32 },
    /// The long one alone. Gain control, or a recorder's trigger, can eat most of the short one.
    Long,
}

#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// About where the first long training symbol starts.
    pub long_start: i64,
    pub cue: Cue,
}

#[derive(Clone, Copy, Default)]
struct Block {
    re: [f32; BLOCK_SAMPLES],
    im: [f32; BLOCK_SAMPLES],
    energy: f32,
}

impl Block {
    #[inline(always)]
    fn load(&mut self, samples: &[Complex32; BLOCK_SAMPLES]) {
        let mean_re = total(|n| samples[n].re) / BLOCK_SAMPLES as f32;
        let mean_im = total(|n| samples[n].im) / BLOCK_SAMPLES as f32;
        self.re = from_fn(|n| samples[n].re - mean_re);
        self.im = from_fn(|n| samples[n].im - mean_im);
        self.energy = total(|n| self.re[n] * self.re[n] + self.im[n] * self.im[n]);
    }

    #[inline(always)]
    fn correlation(&self, earlier: &Self) -> Complex32 {
        let re = total(|n| self.re[n] * earlier.re[n] + self.im[n] * earlier.im[n]);
        let im = total(|n| self.im[n] * earlier.re[n] - self.re[n] * earlier.im[n]);
        Complex32::new(re, im) * (2.0 / (self.energy + earlier.energy + f32::MIN_POSITIVE))
    }
}

/// Adds in pairs, which vectorises and makes the mean of a constant exact.
#[inline(always)]
fn total(term: impl Fn(usize) -> f32) -> f32 {
    let eight: [f32; 8] = from_fn(|n| term(n) + term(n + 8));
    let four: [f32; 4] = from_fn(|n| eight[n] + eight[n + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

#[derive(Default)]
struct PeakFinder {
    previous_power: f32,
    /// The correlation and the position of the peak that is waiting to be bettered.
    best: Option<(Complex32, i64)>,
}

impl PeakFinder {
    #[inline(always)]
    fn step(&mut self, value: Complex32, threshold: f32, now: i64) -> Option<(Complex32, i64)> {
        let power = value.norm_sqr();
        let to_beat = self.best.map_or(self.previous_power, |(best, _)| best.norm_sqr());
        self.previous_power = power;
        if power > threshold * threshold && power > to_beat {
            self.best = Some((value, now));
        }
        self.best.take_if(|(_, position)| now - *position >= HOLD_SAMPLES)
    }
}

#[derive(Default)]
pub struct Detector {
    /// Rings, indexed by the block's number.
    blocks: [Block; 8],
    short: [Complex32; 16],
    long: [Complex32; 16],
    count: usize,
    short_peak: PeakFinder,
    long_peak: PeakFinder,
}

impl Detector {
    /// Takes the block that ends just before `now`.
    #[inline(always)]
    pub fn step(
        &mut self,
        samples: &[Complex32; BLOCK_SAMPLES],
        now: i64,
        found: &mut Vec<Candidate>,
    ) {
        self.count = self.count.wrapping_add(1);
        let ago = |blocks: usize, ring: usize| self.count.wrapping_sub(blocks) % ring;
        self.blocks[ago(0, 8)].load(samples);
        let block = &self.blocks[ago(0, 8)];
        self.short[ago(0, 16)] = block.correlation(&self.blocks[ago(1, 8)]);
        self.long[ago(0, 16)] = block.correlation(&self.blocks[ago(LONG_LAG_BLOCKS, 8)]);

        let mean = |ring: &[Complex32; 16], blocks: usize| {
            (0..blocks).map(|n| ring[ago(n, 16)]).sum::<Complex32>() * (1.0 / blocks as f32)
        };
        let short = mean(&self.short, SHORT_REPEATS);
        let mut long = mean(&self.long, LONG_REPEATS);
        // What repeats every 16 samples repeats every 64 too, but is not the long field.
        if long.norm_sqr() > LONG_THRESHOLD * LONG_THRESHOLD
            && 2.0 * mean(&self.short, LONG_REPEATS).norm_sqr() > long.norm_sqr()
        {
            long = Complex32::ZERO;
        }

        if let Some((peak, field_end)) = self.short_peak.step(short, SHORT_THRESHOLD, now) {
            let cue = Cue::Short { cfo_rad_per_sample: peak.arg() / BLOCK_SAMPLES as f32 };
            found.push(Candidate { long_start: field_end + LONG_GUARD_SAMPLES as i64, cue });
        }
        if let Some((_, field_end)) = self.long_peak.step(long, LONG_THRESHOLD, now) {
            found.push(Candidate { long_start: field_end - 2 * FFT_SIZE as i64, cue: Cue::Long });
        }
    }
}
