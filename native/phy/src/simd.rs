//! Lets the compiler vectorise ordinary loops for the processor found at run time.

/// Runs `work`, compiled for AVX2 where the processor has it.
///
/// Only code inlined into `work` gains, hence `#[inline(always)]` along the hot paths. Rust neither
/// fuses nor reorders floating-point operations, so both versions give the same bits.
#[inline(always)]
pub fn widest<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has both features.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// The sum of `N` terms, a multiple of eight, in an order that vectorises.
#[inline(always)]
pub fn sum<const N: usize>(term: impl Fn(usize) -> f32) -> f32 {
    let mut lanes = [0.0; 8];
    for (lane, total) in lanes.iter_mut().enumerate() {
        *total = term(lane);
    }
    for row in 1..N / 8 {
        for (lane, total) in lanes.iter_mut().enumerate() {
            *total += term(row * 8 + lane);
        }
    }
    lanes.into_iter().sum()
}
