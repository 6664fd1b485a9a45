//! The streaming receiver.
//!
//! The detector never pauses, and every preamble that it finds gets a decoder of its own. So a
//! frame cannot hide a later one, whether by overlapping it or by lying about its length. Every
//! step happens at a position in the stream, never at the end of a buffer.

mod dc;
mod decoder;
mod detect;
mod equalizer;
mod frontend;
mod history;
mod kalman;
mod meter;
mod response;
mod sync;

use self::decoder::{Decoder, Outcome};
use self::detect::{BLOCK_SAMPLES, Candidate, Cue, Detector};
use self::history::{CHUNK_SAMPLES, History};
use self::sync::Synchroniser;
use crate::simd::widest;
use crate::{Complex32, Rate};

/// Frames decoded at once, which bounds the memory and the work that false lengths can demand. A
/// frame is hardly ever decodable once two later preambles have been heard through it.
const MAX_DECODERS: usize = 2;
/// Preambles closer than this are one, seen twice. It is under 64 so that a lock on the wrong
/// training symbol does not rule out the right one.
const SAME_PREAMBLE_SAMPLES: i64 = 40;
/// A long cue waits this long for a short cue of the same frame, which gives better estimates.
const LONG_CUE_DELAY_SAMPLES: i64 = 32;

/// A frame whose FCS is good.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// The FCS is included.
    pub psdu: Vec<u8>,
    pub rate: Rate,
    /// The first sample of the short training field; negative if the stream began after it.
    pub sample_start: i64,
    pub sample_count: usize,
    /// Mean signal power during the frame over the noise power in the full 10 MHz.
    pub snr_db: f64,
    pub cfo_hz: f64,
}

/// Each of the `preambles` ends up in exactly one of the other counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub preambles: u64,
    pub bad_signal: u64,
    pub bad_fcs: u64,
    /// The signal or the stream ended before the frame did.
    pub truncated: u64,
    /// Given up to make room for later frames.
    pub evicted: u64,
    pub frames: u64,
}

pub struct Receiver {
    history: History,
    detector: Detector,
    detected_until: i64,
    candidates: Vec<Candidate>,
    synchroniser: Synchroniser,
    last_window: Option<i64>,
    /// The oldest first.
    decoders: Vec<Decoder>,
    frames: Vec<Frame>,
    counters: Counters,
}

impl Default for Receiver {
    fn default() -> Self {
        Self::new()
    }
}

impl Receiver {
    pub fn new() -> Self {
        Self {
            history: History::new(),
            detector: Detector::default(),
            detected_until: 0,
            candidates: Vec::new(),
            synchroniser: Synchroniser::new(),
            last_window: None,
            decoders: Vec::new(),
            frames: Vec::new(),
            counters: Counters::default(),
        }
    }

    /// Takes the next samples of the stream, and returns the frames that end in them.
    pub fn push(&mut self, samples: &[Complex32]) -> Vec<Frame> {
        for chunk in samples.chunks(CHUNK_SAMPLES) {
            widest(
                #[inline(always)]
                || self.scan(chunk),
            );
            self.decode_until(self.history.end());
        }
        std::mem::take(&mut self.frames)
    }

    /// Ends the frames in progress, and returns any that lacked only their last few samples.
    ///
    /// The receiver stays usable, and positions go on counting from the start of the stream.
    pub fn flush(&mut self) -> Vec<Frame> {
        for decoder in std::mem::take(&mut self.decoders) {
            self.record(decoder.finish(&self.history));
        }
        std::mem::take(&mut self.frames)
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    #[inline(always)]
    fn scan(&mut self, chunk: &[Complex32]) {
        self.history.append(chunk);
        while self.detected_until + BLOCK_SAMPLES as i64 <= self.history.end() {
            let block = self.history.samples(self.detected_until);
            self.detected_until += BLOCK_SAMPLES as i64;
            let now = self.detected_until;
            self.detector.step(block, now, &mut self.candidates);
            while let Some(place) = self.candidates.iter().position(|c| due(c) <= now) {
                let candidate = self.candidates.remove(place);
                self.acquire(&candidate, now);
            }
        }
    }

    #[inline(never)]
    fn acquire(&mut self, candidate: &Candidate, now: i64) {
        let last_window = self.last_window;
        let is_known =
            |at: i64| last_window.is_some_and(|w| (at - w).abs() < SAME_PREAMBLE_SAMPLES);
        if is_known(candidate.long_start) {
            return;
        }
        let preamble = self.synchroniser.acquire(&self.history, candidate);
        let Some(preamble) = preamble.filter(|preamble| !is_known(preamble.window)) else {
            return;
        };
        self.last_window = Some(preamble.window);
        self.counters.preambles += 1;
        self.decode_until(now);
        if self.decoders.len() == MAX_DECODERS {
            self.decoders.remove(0);
            self.counters.evicted += 1;
        }
        self.decoders.push(Decoder::new(&self.history, &preamble));
    }

    /// Decodes symbols in the order in which they end, so that frames come out in that order too.
    fn decode_until(&mut self, now: i64) {
        while let Some((until, place)) =
            self.decoders.iter().map(Decoder::needs_until).zip(0..).min()
            && until <= now
        {
            if let Some(outcome) = self.decoders[place].step(&self.history) {
                self.decoders.remove(place);
                self.record(outcome);
            }
        }
    }

    fn record(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Good(frame) => {
                self.counters.frames += 1;
                self.frames.push(frame);
            }
            Outcome::BadSignal => self.counters.bad_signal += 1,
            Outcome::BadFcs => self.counters.bad_fcs += 1,
            Outcome::Truncated => self.counters.truncated += 1,
        }
    }
}

/// The position at which a candidate is examined.
fn due(candidate: &Candidate) -> i64 {
    let delay = if matches!(candidate.cue, Cue::Long) { LONG_CUE_DELAY_SAMPLES } else { 0 };
    Synchroniser::needs_until(candidate) + delay
}
