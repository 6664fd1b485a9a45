//! Kahn's vehicle-to-vehicle fading models, made for the IEEE 802.11 DSRC Coexistence Tiger Team.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use crate::channel::split_mix;
use crate::simd::widest;
use crate::{Complex32, SAMPLE_RATE_HZ};

/// A path's delay in ns, power in dB and greatest Doppler shift in Hz.
///
/// A path with no shift is steady. The others are Rayleigh, with half of a Jakes spectrum.
pub type Path = (f64, f64, f64);

const STEADY: Path = (0.0, 0.0, 0.0);
pub const HIGHWAY_LOS: &[Path] =
    &[STEADY, (100.0, -10.0, 689.0), (167.0, -15.0, -492.0), (500.0, -20.0, 886.0)];
pub const HIGHWAY_NLOS: &[Path] =
    &[STEADY, (200.0, -2.0, 689.0), (433.0, -5.0, -492.0), (700.0, -7.0, 886.0)];
/// Kahn's "urban approaching".
pub const URBAN_LOS: &[Path] =
    &[STEADY, (117.0, -8.0, 236.0), (183.0, -10.0, -157.0), (333.0, -15.0, 492.0)];
/// Kahn's "street crossing".
pub const URBAN_NLOS: &[Path] =
    &[STEADY, (267.0, -3.0, 295.0), (400.0, -5.0, -98.0), (533.0, -10.0, 591.0)];

pub const MODELS: [(&str, &[Path]); 4] = [
    ("highway-los", HIGHWAY_LOS),
    ("highway-nlos", HIGHWAY_NLOS),
    ("urban-los", URBAN_LOS),
    ("urban-nlos", URBAN_NLOS),
];

/// Half the length of the filter for a fraction of a sample. It delays a burst by as much.
pub const REACH: usize = 12;
/// Enough for a delay of 700 ns.
const TAPS: usize = 2 * REACH + 8;
const RAYS: usize = 16;
/// The response is held for this many samples, in which no ray turns by over 0.01 rad.
const HELD: usize = 16;

/// One path: its filter, and each ray's gain and turn in `HELD` samples.
struct Echo {
    filter: [f32; TAPS],
    rays: Vec<(Complex32, Complex32)>,
}

impl Echo {
    fn new(&(delay_ns, _, doppler_hz): &Path, power: f64, seed: &mut u64) -> Self {
        let mut uniform = || (split_mix(seed) >> 11) as f64 / (1_u64 << 53) as f64;
        let count = if doppler_hz == 0.0 { 1 } else { RAYS };
        let ray = |_| {
            let hz = doppler_hz * (FRAC_PI_2 * uniform()).cos();
            let size = (power / count as f64).sqrt() as f32;
            let turn = Complex32::cis((TAU * hz * HELD as f64 / SAMPLE_RATE_HZ) as f32);
            (Complex32::from_polar(size, (TAU * uniform()) as f32), turn)
        };
        let centre = REACH as f64 + delay_ns * 1e-9 * SAMPLE_RATE_HZ;
        Self {
            filter: std::array::from_fn(|tap| windowed_sinc(tap as f64 - centre, REACH) as f32),
            rays: (0..count).map(ray).collect(),
        }
    }

    fn next_gain(&mut self) -> Complex32 {
        self.rays.iter_mut().for_each(|(gain, turn)| *gain *= *turn);
        self.rays.iter().map(|(gain, _)| gain).sum()
    }
}

/// An interpolating filter's tap, `offset` samples from its centre. It is zero beyond `reach`.
pub(crate) fn windowed_sinc(offset: f64, reach: usize) -> f64 {
    match offset.abs() {
        0.0 => 1.0,
        far if far >= reach as f64 => 0.0,
        x => (PI * x).sin() / (PI * x) * (FRAC_PI_2 * x / reach as f64).cos().powi(2),
    }
}

/// A burst as it arrives through one realisation of a model, whose gain averages 1 over seeds.
pub fn fade(burst: &[Complex32], paths: &[Path], mut seed: u64) -> Vec<Complex32> {
    let power = |path: &Path| 10_f64.powf(path.1 / 10.0);
    let total: f64 = paths.iter().map(power).sum();
    let mut echoes: Vec<_> =
        paths.iter().map(|path| Echo::new(path, power(path) / total, &mut seed)).collect();

    // Real and imaginary parts apart, between zeros, so that the loop below vectorises.
    let length = (burst.len() + TAPS).next_multiple_of(HELD);
    let (mut re, mut im) = (vec![0.0; TAPS + length], vec![0.0; TAPS + length]);
    for (index, sample) in burst.iter().enumerate() {
        (re[TAPS + index], im[TAPS + index]) = (sample.re, sample.im);
    }
    let mut out = Vec::with_capacity(length);
    widest(
        #[inline(always)]
        || {
            for start in (TAPS..TAPS + length).step_by(HELD) {
                let mut response = [Complex32::ZERO; TAPS];
                for echo in &mut echoes {
                    let gain = echo.next_gain();
                    response.iter_mut().zip(echo.filter).for_each(|(sum, tap)| *sum += gain * tap);
                }
                let (mut sum_re, mut sum_im) = ([0.0; HELD], [0.0; HELD]);
                for (delay, h) in response.iter().enumerate() {
                    let (re, im) = (&re[start - delay..][..HELD], &im[start - delay..][..HELD]);
                    for n in 0..HELD {
                        sum_re[n] += h.re * re[n] - h.im * im[n];
                        sum_im[n] += h.re * im[n] + h.im * re[n];
                    }
                }
                out.extend((0..HELD).map(|n| Complex32::new(sum_re[n], sum_im[n])));
            }
        },
    );
    out.truncate(burst.len() + TAPS);
    out
}
