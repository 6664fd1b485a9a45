//! The baseline for sensitivity: a receiver that has nothing to estimate.

use crate::bins::{Bins, FFT_SIZE};
use crate::coding::descramble_psdu;
use crate::mapping::Mapping;
use crate::ofdm::{GUARD_SAMPLES, HEADER_SAMPLES, SYMBOL_SAMPLES, USED_CARRIERS};
use crate::rate::{SERVICE_BITS, TAIL_BITS};
use crate::simd::widest;
use crate::viterbi::Viterbi;
use crate::{Complex32, Rate};

/// Soft-decision decoding of a frame that starts at the first sample, in a channel of gain 1.
///
/// Like any OFDM receiver it discards the guard intervals. The result is the PSDU, unless its FCS
/// is bad or the samples end before it does.
pub fn decode_ideally(samples: &[Complex32], rate: Rate, psdu_bytes: usize) -> Option<Vec<u8>> {
    let data = samples.get(HEADER_SAMPLES..rate.frame_samples(psdu_bytes))?;
    let scale = (USED_CARRIERS as f32).sqrt() / FFT_SIZE as f32;
    let mut viterbi = Viterbi::new(rate.data_symbols(psdu_bytes) * rate.data_bits);
    let soft = &mut [[0; 2]; Rate::MAX_DATA_BITS][..rate.data_bits];
    widest(
        #[inline(always)]
        || {
            for symbol in data.chunks_exact(SYMBOL_SAMPLES) {
                let carriers = Bins::from_fn(|n| symbol[GUARD_SAMPLES + n] * scale).fft();
                Mapping::of(rate).demap(&carriers, &[1.0; FFT_SIZE], soft);
                viterbi.advance(soft);
            }
        },
    );
    descramble_psdu(viterbi.finish(SERVICE_BITS + 8 * psdu_bytes + TAIL_BITS), psdu_bytes)
}
