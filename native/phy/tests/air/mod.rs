//! Simulated propagation for the tests and the examples: fading, delay and a sample-clock offset.

#![allow(dead_code, reason = "each test and example uses a part")]

use std::f64::consts::{PI, TAU};

use v2v_phy::fading::Path;
use v2v_phy::{Channel, Complex32, Frame, Rate, Receiver, SAMPLE_RATE_HZ, modulate, with_fcs};

pub const DIRECT: &[Path] = &[(0.0, 0.0, 0.0)];

/// Half the length of the interpolating filter.
const REACH: usize = 16;
const FILTER_PHASES: usize = 1024;

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 >> 32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    pub fn uniform(&mut self) -> f64 {
        self.bits() as f64 / 2_f64.powi(32)
    }

    /// A PSDU of `bytes`, FCS included, and its samples.
    pub fn frame(&mut self, bytes: usize, mbps: f64) -> (Vec<u8>, Vec<Complex32>) {
        let psdu = with_fcs(&(4..bytes).map(|_| self.bits() as u8).collect::<Vec<_>>());
        let seed = 1 + self.below(127) as u8;
        let samples = modulate(&psdu, Rate::from_mbps(mbps).unwrap(), seed).unwrap();
        (psdu, samples)
    }
}

#[derive(Clone, Copy)]
pub struct Link {
    pub mbps: f64,
    pub psdu_bytes: usize,
    /// The offsets change sign from one frame to the next.
    pub cfo_hz: f64,
    pub clock_ppm: f64,
    pub fractional_delay: bool,
    pub paths: &'static [Path],
}

impl Link {
    pub fn new(mbps: f64, psdu_bytes: usize) -> Self {
        Self {
            mbps,
            psdu_bytes,
            cfo_hz: 0.0,
            clock_ppm: 0.0,
            fractional_delay: false,
            paths: DIRECT,
        }
    }

    /// Each frame's PSDU, and its noiseless samples between two gaps.
    pub fn bursts(
        self,
        count: usize,
        seed: u64,
    ) -> impl Iterator<Item = (Vec<u8>, Vec<Complex32>)> {
        let mut random = Random(seed);
        let filters = filters();
        (0..count).map(move |number| {
            let sign = if number % 2 == 0 { 1.0 } else { -1.0 };
            let (psdu, frame) = random.frame(self.psdu_bytes, self.mbps);
            let sent = [silence(400 + random.below(200)), frame, silence(200)].concat();
            let delay = if self.fractional_delay { random.uniform() } else { 0.0 };
            let total_power: f64 = self.paths.iter().map(|path| 10_f64.powf(path.1 / 10.0)).sum();

            let mut heard = silence(sent.len());
            for &(delay_ns, power_db, doppler_hz) in self.paths {
                let delay = delay + delay_ns * 1e-9 * SAMPLE_RATE_HZ;
                let path = resample(&sent, delay, sign * self.clock_ppm, &filters);
                let amplitude = (10_f64.powf(power_db / 10.0) / total_power).sqrt() as f32;
                let gains = fading(&mut random, doppler_hz, sent.len());
                for ((sum, sample), gain) in heard.iter_mut().zip(path).zip(gains) {
                    *sum += sample * gain * amplitude;
                }
            }
            Channel::new(f64::INFINITY, sign * self.cfo_hz, 0).unwrap().apply(&mut heard);
            (psdu, heard)
        })
    }

    /// The frames that arrive intact out of `count`, as one stream into one receiver.
    pub fn deliver(self, snr_db: f64, count: usize, seed: u64) -> Vec<Frame> {
        let mut channel = Channel::new(snr_db, 0.0, seed).unwrap();
        let mut receiver = Receiver::new();
        let hear = |(psdu, mut samples): (Vec<u8>, Vec<Complex32>)| {
            channel.apply(&mut samples);
            receiver.push(&samples).into_iter().find(|frame| frame.psdu == psdu)
        };
        self.bursts(count, seed).filter_map(hear).collect()
    }
}

pub fn silence(samples: usize) -> Vec<Complex32> {
    vec![Complex32::ZERO; samples]
}

/// A path's gain at each sample, with a mean power of 1: a sum of rays from random directions.
fn fading(random: &mut Random, doppler_hz: f64, samples: usize) -> Vec<Complex32> {
    /// Rays turn by under 0.005 rad in this many samples.
    const HELD_SAMPLES: usize = 8;
    let count = if doppler_hz == 0.0 { 1 } else { 16 };
    let mut rays: Vec<_> = (0..count)
        .map(|_| {
            let hz = doppler_hz * (random.uniform() * PI / 2.0).cos();
            let step = Complex32::cis((TAU * hz * HELD_SAMPLES as f64 / SAMPLE_RATE_HZ) as f32);
            (Complex32::cis((TAU * random.uniform()) as f32) / (count as f32).sqrt(), step)
        })
        .collect();
    let held = std::iter::repeat_with(|| {
        rays.iter_mut().for_each(|(ray, step)| *ray *= *step);
        [rays.iter().map(|(ray, _)| ray).sum(); HELD_SAMPLES]
    });
    held.flatten().take(samples).collect()
}

/// Windowed sinc filters, for each fraction of a sample.
fn filters() -> Vec<[f32; 2 * REACH]> {
    let tap = |offset: f64| {
        let sinc = if offset == 0.0 { 1.0 } else { (PI * offset).sin() / (PI * offset) };
        (sinc * (PI * offset / (2 * REACH) as f64).cos().powi(2)) as f32
    };
    let offset = |n: usize, phase: usize| {
        (n + 1) as f64 - REACH as f64 - phase as f64 / FILTER_PHASES as f64
    };
    (0..FILTER_PHASES).map(|phase| std::array::from_fn(|n| tap(offset(n, phase)))).collect()
}

fn resample(
    sent: &[Complex32],
    delay: f64,
    ppm: f64,
    filters: &[[f32; 2 * REACH]],
) -> Vec<Complex32> {
    if delay == 0.0 && ppm == 0.0 {
        return sent.to_vec();
    }
    let at = |n: usize| {
        let time = (n as f64 * (1.0 + ppm * 1e-6) - delay).max(0.0);
        let first = (time as usize + 1).checked_sub(REACH)?;
        let filter = &filters[(time.fract() * FILTER_PHASES as f64) as usize];
        Some(sent.get(first..first + 2 * REACH)?.iter().zip(filter).map(|(x, tap)| x * tap).sum())
    };
    (0..sent.len()).map(|n| at(n).unwrap_or_default()).collect()
}
