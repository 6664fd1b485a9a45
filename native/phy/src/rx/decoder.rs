//! Decodes one frame, a symbol at a time as its samples arrive.
//!
//! The Viterbi decoder's best path so far is mapped back to subcarriers for the equaliser to learn
//! from. That errs far less than slicing each subcarrier does, and is as prompt.

use super::Frame;
use super::equalizer::Equalizer;
use super::history::{History, Samples};
use super::sync::Preamble;
use crate::Rate;
use crate::bins::{Bins, FFT_SIZE};
use crate::coding::descramble_psdu;
use crate::mapping::Mapping;
use crate::rate::{SERVICE_BITS, TAIL_BITS};
use crate::signal::{SIGNAL_BITS, Signal};
use crate::simd::widest;
use crate::viterbi::Viterbi;

/// How a frame ended.
pub enum Outcome {
    Good(Frame),
    BadSignal,
    BadFcs,
    /// Its samples stopped before the length in SIGNAL.
    Truncated,
}

pub struct Decoder {
    start: i64,
    equalizer: Equalizer,
    viterbi: Viterbi,
    signal: Option<Signal>,
}

impl Decoder {
    pub fn new(history: &History, preamble: &Preamble) -> Self {
        Self {
            start: preamble.start,
            equalizer: widest(
                #[inline(always)]
                || Equalizer::new(history, preamble),
            ),
            viterbi: Viterbi::new(SIGNAL_BITS),
            signal: None,
        }
    }

    /// The position up to which the next symbol reads.
    pub fn needs_until(&self) -> i64 {
        self.equalizer.window() + FFT_SIZE as i64
    }

    /// Decodes the next symbol, whose samples must have arrived.
    pub fn step(&mut self, history: &History) -> Option<Outcome> {
        self.decode(history.samples(self.equalizer.window()))
    }

    /// Ends the frame with the stream. The code can make up for a few missing samples.
    pub fn finish(mut self, history: &History) -> Outcome {
        let mut padded = Bins::ZERO;
        for (n, sample) in (0..FFT_SIZE).zip(history.since(self.equalizer.window())) {
            padded.set(n, sample);
        }
        match self.decode(Samples { re: &padded.re, im: &padded.im }) {
            Some(Outcome::Good(frame)) => Outcome::Good(frame),
            _ => Outcome::Truncated,
        }
    }

    fn decode(&mut self, samples: Samples<FFT_SIZE>) -> Option<Outcome> {
        widest(
            #[inline(always)]
            || {
                self.demodulate(samples);
                self.outcome()
            },
        )
    }

    #[inline(always)]
    fn outcome(&mut self) -> Option<Outcome> {
        if !self.equalizer.has_signal() {
            return Some(Outcome::Truncated);
        }
        let Some(signal) = self.signal else {
            self.signal = Signal::from_bytes(&self.viterbi.finish(SIGNAL_BITS));
            let Some(Signal { rate, psdu_bytes }) = self.signal else {
                return Some(Outcome::BadSignal);
            };
            self.viterbi = Viterbi::new(rate.data_symbols(psdu_bytes) * rate.data_bits);
            return None;
        };
        if self.equalizer.symbol() <= signal.rate.data_symbols(signal.psdu_bytes) {
            return None;
        }
        Some(self.frame(signal).map_or(Outcome::BadFcs, Outcome::Good))
    }

    #[inline(always)]
    fn demodulate(&mut self, samples: Samples<FFT_SIZE>) {
        let rate = self.signal.map_or(Rate::SIGNAL, |signal| signal.rate);
        let mapping = Mapping::of(rate);
        let seen = self.equalizer.observe(samples);
        let soft = &mut [[0; 2]; Rate::MAX_DATA_BITS][..rate.data_bits];
        mapping.demap(&seen.matched, &seen.gains, soft);
        self.viterbi.advance(soft);
        if self.equalizer.wants_to_learn(rate) {
            let code = &mut [[0; 2]; Rate::MAX_DATA_BITS][..rate.data_bits];
            self.viterbi.best_code(code);
            self.equalizer.learn(&seen, &mapping.map(code, self.equalizer.symbol()));
        }
        self.equalizer.advance();
    }

    #[inline(always)]
    fn frame(&self, Signal { rate, psdu_bytes }: Signal) -> Option<Frame> {
        let field = self.viterbi.finish(SERVICE_BITS + 8 * psdu_bytes + TAIL_BITS);
        descramble_psdu(field, psdu_bytes).map(|psdu| Frame {
            psdu,
            rate,
            sample_start: self.start,
            sample_count: rate.frame_samples(psdu_bytes),
            snr_db: self.equalizer.snr_db().into(),
            cfo_hz: self.equalizer.cfo_hz(),
        })
    }
}
