//! Finds the rough place of preambles from their repetition, one block of 16 samples at a time.
//!
//! Each block loses its own mean, which removes any DC offset and leaves a repeating signal
//! repeating. Each correlation is divided by the power of its own two blocks, so that neither the
//! scale nor a step in gain nor an impulse can sway the result.

use wide::f32x4;

use super::history::Samples;
use crate::Complex32;
use crate::bins::FFT_SIZE;
use crate::ofdm::{LONG_GUARD_SAMPLES, SHORT_PERIOD_SAMPLES, TRAINING_SAMPLES};

pub const BLOCK_SAMPLES: usize = SHORT_PERIOD_SAMPLES;
const LONG_LAG_BLOCKS: usize = FFT_SIZE / BLOCK_SAMPLES;
const RING_BLOCKS: usize = SHORT_REPEATS.next_power_of_two();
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

/// Every sample passes through here, and loops this short do not vectorise by themselves.
#[derive(Clone, Copy, Default)]
struct Block {
    re: [f32x4; 4],
    im: [f32x4; 4],
    energy: f32,
}

impl Block {
    #[inline(always)]
    fn new(samples: Samples<BLOCK_SAMPLES>) -> Self {
        let (re, im) = (without_mean(samples.re), without_mean(samples.im));
        Self { re, im, energy: total(|n| re[n] * re[n] + im[n] * im[n]) }
    }

    /// The real and imaginary parts of the correlation with `near`, then of that with `far`.
    #[inline(always)]
    fn correlations(&self, near: &Self, far: &Self) -> f32x4 {
        let ([a, b], [c, d]) = (self.products(near), self.products(far));
        let [a, b, c, d] = f32x4::transpose([a, b, c, d]);
        let energies = f32x4::new([near.energy, near.energy, far.energy, far.energy]);
        ((a + b) + (c + d)) * 2.0 / (energies + (self.energy + f32::MIN_POSITIVE))
    }

    #[inline(always)]
    fn products(&self, earlier: &Self) -> [f32x4; 2] {
        [
            add_rows(|n| self.re[n] * earlier.re[n] + self.im[n] * earlier.im[n]),
            add_rows(|n| self.im[n] * earlier.re[n] - self.re[n] * earlier.im[n]),
        ]
    }
}

#[inline(always)]
fn without_mean(values: &[f32; BLOCK_SAMPLES]) -> [f32x4; 4] {
    let row = |n: usize| f32x4::new(values.as_chunks().0[n]);
    let mean = f32x4::splat(total(row) / BLOCK_SAMPLES as f32);
    [row(0) - mean, row(1) - mean, row(2) - mean, row(3) - mean]
}

/// Adds in pairs, which makes the mean of a constant exact.
#[inline(always)]
fn total(row: impl Fn(usize) -> f32x4) -> f32 {
    let [a, b, c, d] = add_rows(row).to_array();
    (a + c) + (b + d)
}

#[inline(always)]
fn add_rows(row: impl Fn(usize) -> f32x4) -> f32x4 {
    (row(0) + row(1)) + (row(2) + row(3))
}

#[inline(always)]
fn means(totals: f32x4, blocks: usize) -> [Complex32; 2] {
    let [a, b, c, d] = (totals * (1.0 / blocks as f32)).to_array();
    [Complex32::new(a, b), Complex32::new(c, d)]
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
    blocks: [Block; RING_BLOCKS],
    correlations: [f32x4; RING_BLOCKS],
    count: usize,
    short_peak: PeakFinder,
    long_peak: PeakFinder,
}

impl Detector {
    /// Takes the block that ends just before `now`.
    #[inline(always)]
    pub fn step(&mut self, samples: Samples<BLOCK_SAMPLES>, now: i64, found: &mut Vec<Candidate>) {
        self.count = self.count.wrapping_add(1);
        let ago = |blocks: usize| self.count.wrapping_sub(blocks) % RING_BLOCKS;
        let block = Block::new(samples);
        self.blocks[ago(0)] = block;
        self.correlations[ago(0)] =
            block.correlations(&self.blocks[ago(1)], &self.blocks[ago(LONG_LAG_BLOCKS)]);

        let add = |total, blocks| total + self.correlations[ago(blocks)];
        let over_long = (0..LONG_REPEATS).fold(f32x4::ZERO, add);
        let over_short = (LONG_REPEATS..SHORT_REPEATS).fold(over_long, add);
        let [short, _] = means(over_short, SHORT_REPEATS);
        let [short_under_long, mut long] = means(over_long, LONG_REPEATS);
        // What repeats every 16 samples repeats every 64 too, but is not the long field.
        if long.norm_sqr() > LONG_THRESHOLD * LONG_THRESHOLD
            && 2.0 * short_under_long.norm_sqr() > long.norm_sqr()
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
