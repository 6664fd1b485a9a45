//! A soft-decision Viterbi decoder for the code of 17.3.5.6.
//!
//! A state is the last six input bits, the newest lowest, so states `i` and `i + 32` both lead to
//! `2i` and `2i + 1`. Both generators tap the newest and the oldest bit, which gives the four
//! branches of that butterfly one metric, up to its sign. Greater metrics are better.

#[cfg(target_arch = "x86_64")]
mod avx2;

use crate::coding::CODE_OUTPUTS;

/// The largest soft value. With it, metrics stay within 24 * `MAX_SOFT` of each other and move by
/// as much again in one `Group`, which fits 16 bits even on top of `UNREACHED`.
pub const MAX_SOFT: i16 = 400;
const UNREACHED: i16 = -24 * MAX_SOFT;
const STATES: usize = 64;
/// Steps between renormalisations. It divides every rate's bits per symbol.
const GROUP_STEPS: usize = 12;

type Metrics = [i16; STATES];
type Group = [[i16; 2]; GROUP_STEPS];
/// Bit `s` of each word says whether state `s` was reached from the upper of its two sources.
type Decisions = [u64; GROUP_STEPS];

/// Outputs A and B, as +-1, on the branch from state `i` to state `2i`.
const SIGNS: [[i16; STATES / 2]; 2] = {
    let mut signs = [[0; STATES / 2]; 2];
    let mut i = 0;
    while i < STATES / 2 {
        signs[0][i] = 2 * CODE_OUTPUTS[2 * i][0] as i16 - 1;
        signs[1][i] = 2 * CODE_OUTPUTS[2 * i][1] as i16 - 1;
        i += 1;
    }
    signs
};

/// The kernel that this processor uses: `"avx2"` or `"portable"`. Their results are identical.
pub fn viterbi_kernel() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        return "avx2";
    }
    "portable"
}

pub struct Viterbi {
    metrics: Metrics,
    decisions: Vec<Decisions>,
}

impl Viterbi {
    /// A decoder in state 0, with room for `bits` steps.
    pub fn new(bits: usize) -> Self {
        let mut metrics = [UNREACHED; STATES];
        metrics[0] = 0;
        Self { metrics, decisions: Vec::with_capacity(bits / GROUP_STEPS) }
    }

    /// Takes one symbol's soft pairs: positive for 1, zero where punctured.
    #[inline(always)]
    pub fn advance(&mut self, soft: &[[i16; 2]]) {
        let (groups, rest) = soft.as_chunks();
        debug_assert!(rest.is_empty());
        let done = self.decisions.len();
        self.decisions.resize(done + groups.len(), [0; GROUP_STEPS]);
        let decisions = &mut self.decisions[done..];
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::advance(&mut self.metrics, groups, decisions) };
        }
        advance_portable(&mut self.metrics, groups, decisions);
    }

    /// Fills `code` with the latest coded bits of the path that is best so far.
    #[inline(always)]
    pub fn best_code(&self, code: &mut [[u8; 2]]) {
        let ranked = self.metrics.iter().zip(0..).map(|(&metric, s)| i32::from(metric) << 6 | s);
        let mut state = ranked.fold(i32::MIN, i32::max) as usize % STATES;
        for (pair, &word) in code.iter_mut().rev().zip(self.decisions.as_flattened().iter().rev()) {
            let register = register(state, word);
            *pair = CODE_OUTPUTS[register % 128];
            state = register >> 1;
        }
    }

    /// The first `bits` input bits, which must end with the tail.
    #[inline(always)]
    pub fn finish(&self, bits: usize) -> Vec<u8> {
        let mut bytes = vec![0; bits.div_ceil(8)];
        let mut state = 0;
        for (byte, words) in
            bytes.iter_mut().zip(self.decisions.as_flattened()[..bits].chunks(8)).rev()
        {
            for &word in words.iter().rev() {
                *byte = *byte << 1 | state as u8 & 1;
                state = register(state, word) >> 1;
            }
        }
        bytes
    }
}

/// The encoder's seven bits on the surviving branch into `state`.
#[inline(always)]
fn register(state: usize, decisions: u64) -> usize {
    state | ((decisions >> state) as usize & 1) << 6
}

fn advance_portable(metrics: &mut Metrics, groups: &[Group], decisions: &mut [Decisions]) {
    for (group, words) in groups.iter().zip(decisions) {
        *words = group.map(|[a, b]| {
            let old = *metrics;
            let mut from_upper = [0_u8; STATES];
            for i in 0..STATES / 2 {
                let branch = a * SIGNS[0][i] + b * SIGNS[1][i];
                for (state, branch) in [(2 * i, branch), (2 * i + 1, -branch)] {
                    let (lower, upper) = (old[i] + branch, old[i + STATES / 2] - branch);
                    metrics[state] = lower.max(upper);
                    from_upper[state] = u8::from(upper > lower);
                }
            }
            // The product gathers the lowest bit of each of eight bytes in its top byte.
            let pack = |flags| u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            from_upper.as_chunks().0.iter().rev().fold(0, |word, &flags| word << 8 | pack(flags))
        });
        let reference = metrics[0];
        metrics.iter_mut().for_each(|metric| *metric -= reference);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coding::encode;

    fn random(seed: u64) -> impl FnMut() -> i16 {
        let mut state = seed;
        move || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 49) as i16
        }
    }

    fn certain(code: &[[u8; 2]]) -> Vec<[i16; 2]> {
        code.iter().map(|pair| pair.map(|bit| (2 * i16::from(bit) - 1) * MAX_SOFT)).collect()
    }

    #[test]
    fn scattered_errors_are_corrected() {
        let mut next = random(1);
        let message: Vec<u8> = (0..299).map(|_| next() as u8).chain([0]).collect();
        let code = encode(&message);
        let mut soft = certain(&code);
        soft.as_flattened_mut().iter_mut().step_by(17).for_each(|value| *value = -*value);
        let mut decoder = Viterbi::new(0);
        decoder.advance(&soft);
        assert_eq!(decoder.finish(code.len()), message);
        let mut best = vec![[0; 2]; code.len()];
        decoder.best_code(&mut best);
        assert_eq!(best, code);
    }

    /// Tests check for overflow, so this also shows that the metrics fit at the extremes.
    #[test]
    fn the_kernel_in_use_agrees_exactly_with_the_portable_one() {
        let mut next = random(2);
        let mut noise = |levels: i16, step: i16| -> Vec<[i16; 2]> {
            (0..24_000).map(|_| [(); 2].map(|()| (next() % levels - levels / 2) * step)).collect()
        };
        let (uniform, ties, extremes) =
            (noise(2 * MAX_SOFT + 1, 1), noise(3, 1), noise(3, MAX_SOFT));
        let codewords = [0x00, 0xff, 0x5b].map(|byte| certain(&encode(&[byte; 300])));
        for soft in [uniform, ties, extremes].into_iter().chain(codewords) {
            let (mut chosen, mut portable) = (Viterbi::new(0), Viterbi::new(0));
            chosen.advance(&soft);
            portable.decisions.resize(soft.len() / GROUP_STEPS, [0; GROUP_STEPS]);
            advance_portable(&mut portable.metrics, soft.as_chunks().0, &mut portable.decisions);
            assert_eq!(chosen.metrics, portable.metrics);
            assert_eq!(chosen.decisions, portable.decisions);
        }
    }
}
