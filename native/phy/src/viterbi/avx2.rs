//! The Viterbi recursion with the 64 metrics in four AVX2 registers.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Decisions, Group, Metrics, SIGNS};

#[target_feature(enable = "avx2")]
pub fn advance(metrics: &mut Metrics, groups: &[Group], decisions: &mut [Decisions]) {
    // SAFETY: these are arrays of integers of equal size, for which every bit pattern is valid.
    let (mut old, [signs_a, signs_b]): ([__m256i; 4], [[__m256i; 2]; 2]) = unsafe {
        (
            transmute::<Metrics, [__m256i; 4]>(*metrics),
            transmute::<[[i16; 32]; 2], [[__m256i; 2]; 2]>(SIGNS),
        )
    };
    let high_bytes = _mm256_set1_epi16(0xff00_u16 as i16);

    for (group, words) in groups.iter().zip(decisions) {
        for (&[a, b], word) in group.iter().zip(words) {
            let (a, b) = (_mm256_set1_epi16(a), _mm256_set1_epi16(b));
            let mut new = old;
            let mut masks = [0; 2];
            for half in 0..2 {
                let branch = _mm256_add_epi16(
                    _mm256_sign_epi16(a, signs_a[half]),
                    _mm256_sign_epi16(b, signs_b[half]),
                );
                let (lower, upper) = (old[half], old[half + 2]);
                let (even, even_from_upper) =
                    select(_mm256_add_epi16(lower, branch), _mm256_sub_epi16(upper, branch));
                let (odd, odd_from_upper) =
                    select(_mm256_sub_epi16(lower, branch), _mm256_add_epi16(upper, branch));

                // One byte from each in turn puts the decisions in the order of the states.
                let from_upper = _mm256_blendv_epi8(even_from_upper, odd_from_upper, high_bytes);
                masks[half] = _mm256_movemask_epi8(from_upper) as u32;

                // Unpacking interleaves within 128-bit lanes, so the lanes need sorting after it.
                let low = _mm256_unpacklo_epi16(even, odd);
                let high = _mm256_unpackhi_epi16(even, odd);
                new[2 * half] = _mm256_permute2x128_si256::<0x20>(low, high);
                new[2 * half + 1] = _mm256_permute2x128_si256::<0x31>(low, high);
            }
            old = new;
            *word = u64::from(masks[0]) | u64::from(masks[1]) << 32;
        }
        let reference = _mm256_broadcastw_epi16(_mm256_castsi256_si128(old[0]));
        for quarter in &mut old {
            *quarter = _mm256_sub_epi16(*quarter, reference);
        }
    }
    // SAFETY: as above.
    *metrics = unsafe { transmute::<[__m256i; 4], Metrics>(old) };
}

/// The better of two metrics, and a mask of where that is the second.
#[target_feature(enable = "avx2")]
fn select(lower: __m256i, upper: __m256i) -> (__m256i, __m256i) {
    (_mm256_max_epi16(lower, upper), _mm256_cmpgt_epi16(upper, lower))
}
