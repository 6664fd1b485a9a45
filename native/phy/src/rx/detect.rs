//! Finds the rough place of preambles from their repetition, one block of 16 samples at a time.
//!
//! Each block loses its own mean, which removes any DC offset and leaves a repeating signal
//! repeating. Each correlation is divided by the power of its own two blocks, so that neither the
//! scale nor a step in gain nor an impulse can sway the result.

use rustfft::num_complex::Complex64;
use wide::f32x4;

use super::history::Samples;
use crate::Complex32;
use crate::bins::FFT_SIZE;
use crate::ofdm::{LONG_GUARD_SAMPLES, SHORT_PERIOD_SAMPLES, TRAINING_SAMPLES};

pub const BLOCK_SAMPLES: usize = SHORT_PERIOD_SAMPLES;
const LONG_LAG_BLOCKS: usize = FFT_SIZE / BLOCK_SAMPLES;
const RING_BLOCKS: usize = (LONG_LAG_BLOCKS + 1).next_power_of_two();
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

    #[inline(always)]
    fn correlation(&self, earlier: &Self) -> Complex32 {
        let re = total(|n| self.re[n] * earlier.re[n] + self.im[n] * earlier.im[n]);
        let im = total(|n| self.im[n] * earlier.re[n] - self.re[n] * earlier.im[n]);
        Complex32::new(re, im) * (2.0 / (self.energy + earlier.energy + f32::MIN_POSITIVE))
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
    let [a, b, c, d] = ((row(0) + row(1)) + (row(2) + row(3))).to_array();
    (a + c) + (b + d)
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

/// The mean of the latest `N` correlations.
struct MovingMean<const N: usize> {
    values: [Complex32; N],
    oldest: usize,
    /// The terms are at most 1, so in double precision rounding never builds up to matter.
    total: Complex64,
}

impl<const N: usize> Default for MovingMean<N> {
    fn default() -> Self {
        Self { values: [Complex32::ZERO; N], oldest: 0, total: Complex64::ZERO }
    }
}

impl<const N: usize> MovingMean<N> {
    #[inline(always)]
    fn step(&mut self, value: Complex32) -> Complex32 {
        let widen = |x: Complex32| Complex64::new(x.re.into(), x.im.into());
        let dropped = std::mem::replace(&mut self.values[self.oldest], value);
        self.oldest = if self.oldest + 1 == N { 0 } else { self.oldest + 1 };
        self.total += widen(value) - widen(dropped);
        Complex32::new(self.total.re as f32, self.total.im as f32) * (1.0 / N as f32)
    }
}

#[derive(Default)]
pub struct Detector {
    /// A ring, indexed by the block's number.
    blocks: [Block; RING_BLOCKS],
    count: usize,
    short: MovingMean<SHORT_REPEATS>,
    long: MovingMean<LONG_REPEATS>,
    short_under_long: MovingMean<LONG_REPEATS>,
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
        let short = block.correlation(&self.blocks[ago(1)]);
        let long = block.correlation(&self.blocks[ago(LONG_LAG_BLOCKS)]);
        self.blocks[ago(0)] = block;
        let short_under_long = self.short_under_long.step(short);
        let (short, mut long) = (self.short.step(short), self.long.step(long));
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
