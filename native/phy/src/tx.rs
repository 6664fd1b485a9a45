//! The transmitter (17.3.2.2).

use crate::bins::{Bins, FFT_SIZE};
use crate::coding::{encode, scramble};
use crate::mapping::Mapping;
use crate::ofdm::{
    GUARD_SAMPLES, LONG_GUARD_SAMPLES, LONG_TRAINING, SHORT_TRAINING, SYMBOL_SAMPLES,
    TRAINING_SAMPLES, USED_CARRIERS,
};
use crate::rate::{SERVICE_BITS, TAIL_BITS};
use crate::signal::Signal;
use crate::{Complex32, Error, MAX_PSDU_BYTES, Rate};

/// One frame at mean power 1. The PSDU is sent as given, so it should end with its FCS.
///
/// The window of 17.3.2.6 makes the result one sample longer than [`Rate::frame_samples`].
pub fn modulate(psdu: &[u8], rate: Rate, scrambler_seed: u8) -> Result<Vec<Complex32>, Error> {
    if !(1..=MAX_PSDU_BYTES).contains(&psdu.len()) {
        return Err(Error::PsduBytes(psdu.len()));
    }
    if !(1..=127).contains(&scrambler_seed) {
        return Err(Error::ScramblerSeed(scrambler_seed.into()));
    }
    let mut samples = Vec::with_capacity(rate.frame_samples(psdu.len()) + 1);
    samples.push(Complex32::ZERO);
    append(&mut samples, &SHORT_TRAINING, 0, TRAINING_SAMPLES);
    append(&mut samples, &LONG_TRAINING, LONG_GUARD_SAMPLES, TRAINING_SAMPLES);

    let signal = encode(&Signal { rate, psdu_bytes: psdu.len() }.to_bytes());
    append(&mut samples, &Mapping::of(Rate::SIGNAL).map(&signal, 0), GUARD_SAMPLES, SYMBOL_SAMPLES);

    let data = encode(&data_field(psdu, rate, scrambler_seed));
    for (code, symbol) in data.chunks_exact(rate.data_bits).zip(1..) {
        append(&mut samples, &Mapping::of(rate).map(code, symbol), GUARD_SAMPLES, SYMBOL_SAMPLES);
    }
    Ok(samples)
}

/// SERVICE, the PSDU, the tail and the padding, scrambled (17.3.5).
fn data_field(psdu: &[u8], rate: Rate, scrambler_seed: u8) -> Vec<u8> {
    let mut field = vec![0; (rate.data_symbols(psdu.len()) * rate.data_bits).div_ceil(8)];
    let tail = SERVICE_BITS / 8 + psdu.len();
    field[SERVICE_BITS / 8..tail].copy_from_slice(psdu);
    scramble(&mut field, scrambler_seed);
    field[tail] &= 0xff << TAIL_BITS;
    field
}

/// Appends `length + 1` samples, the outer two halved, the first on top of the last one there.
fn append(samples: &mut Vec<Complex32>, carriers: &Bins, guard: usize, length: usize) {
    let period = carriers.ifft();
    let scale = (USED_CARRIERS as f32).sqrt().recip();
    let at = |n: usize| period.at((n + FFT_SIZE - guard) % FFT_SIZE) * scale;
    if let Some(overlap) = samples.last_mut() {
        *overlap += at(0) * 0.5;
    }
    samples.extend((1..length).map(at));
    samples.push(at(length) * 0.5);
}
