//! A transmitter whose sample clock differs from the receiver's, in phase and in rate.

use std::sync::LazyLock;

use crate::fading::windowed_sinc;
use crate::simd::{sum, widest};
use crate::{Complex32, Error};

/// Half the length of the interpolating filter, which is then flat across the used subcarriers.
const REACH: usize = 16;
const TAPS: usize = 2 * REACH;
/// Rounding to this many fractions of a sample leaves an error over 60 dB below the signal.
const PHASES: usize = 1024;
pub(crate) const MAX_CLOCK_PPM: f64 = 1000.0;

static FILTERS: LazyLock<Vec<[f32; TAPS]>> = LazyLock::new(|| {
    let filter = |phase| {
        let centre = (REACH - 1) as f64 + phase as f64 / PHASES as f64;
        std::array::from_fn(|tap| windowed_sinc(tap as f64 - centre, REACH) as f32)
    };
    (0..PHASES).map(filter).collect()
});

/// A burst as it is sampled when it comes 0 to 1 samples late, from a clock `clock_ppm` fast.
///
/// The length stays the same, so the burst should end with enough silence for a slow clock.
pub fn resample(
    burst: &[Complex32],
    delay_samples: f64,
    clock_ppm: f64,
) -> Result<Vec<Complex32>, Error> {
    if !(0.0..=1.0).contains(&delay_samples) {
        return Err(Error::DelaySamples(delay_samples));
    }
    if !(-MAX_CLOCK_PPM..=MAX_CLOCK_PPM).contains(&clock_ppm) {
        return Err(Error::ClockPpm(clock_ppm));
    }
    // Real and imaginary parts apart, between zeros, so that the sums below vectorise.
    let padded = |part: fn(&Complex32) -> f32| -> Vec<f32> {
        [0.0; REACH].into_iter().chain(burst.iter().map(part)).chain([0.0; TAPS]).collect()
    };
    let (re, im) = (padded(|sample| sample.re), padded(|sample| sample.im));
    let (filters, speed) = (&*FILTERS, 1.0 + clock_ppm * 1e-6);
    let mut out = vec![Complex32::ZERO; burst.len()];
    widest(
        #[inline(always)]
        || {
            for (n, sample) in out.iter_mut().enumerate() {
                let time =
                    ((n as f64 * speed + 1.0 - delay_samples) * PHASES as f64 + 0.5) as usize;
                let (taps, filter) = (time / PHASES..time / PHASES + TAPS, &filters[time % PHASES]);
                if let (Some(re), Some(im)) = (re.get(taps.clone()), im.get(taps)) {
                    sample.re = sum::<TAPS>(|k| re[k] * filter[k]);
                    sample.im = sum::<TAPS>(|k| im[k] * filter[k]);
                }
            }
        },
    );
    Ok(out)
}
