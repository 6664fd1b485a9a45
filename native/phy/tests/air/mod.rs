//! Random frames, and links made of the crate's channel models.

#![allow(dead_code, reason = "each test and example uses a part")]

use v2v_phy::fading::{Path, fade};
use v2v_phy::{Channel, Complex32, Frame, Rate, Receiver, modulate, resample, with_fcs};

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        self.0 >> 32
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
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
    pub fading: Option<&'static [Path]>,
}

impl Link {
    pub fn new(mbps: f64, psdu_bytes: usize) -> Self {
        Self { mbps, psdu_bytes, cfo_hz: 0.0, clock_ppm: 0.0, fading: None }
    }

    /// Each frame's PSDU, and its noiseless samples between two gaps.
    pub fn bursts(
        self,
        count: usize,
        seed: u64,
    ) -> impl Iterator<Item = (Vec<u8>, Vec<Complex32>)> {
        let mut random = Random(seed);
        (0..count).map(move |number| {
            let sign = if number % 2 == 0 { 1.0 } else { -1.0 };
            let (psdu, frame) = random.frame(self.psdu_bytes, self.mbps);
            let mut heard = [silence(400 + random.below(200)), frame, silence(200)].concat();
            if let Some(paths) = self.fading {
                heard = fade(&heard, paths, random.bits());
            }
            if self.clock_ppm != 0.0 {
                heard = resample(&heard, 0.0, sign * self.clock_ppm).unwrap();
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
