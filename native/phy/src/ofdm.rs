//! Where things are in a frame, in time and in frequency.

use std::sync::LazyLock;

use crate::Complex32;
use crate::bins::{Bins, FFT_SIZE};
use crate::coding::scrambler_step;

// The timing of 17.3.2.4 at 10 MHz channel spacing.
pub const SAMPLE_RATE_HZ: f64 = 10e6;
pub const GUARD_SAMPLES: usize = 16;
pub const SYMBOL_SAMPLES: usize = GUARD_SAMPLES + FFT_SIZE;
pub const SHORT_PERIOD_SAMPLES: usize = 16;
/// The length of the short training field, and of the long one.
pub const TRAINING_SAMPLES: usize = 160;
pub const LONG_GUARD_SAMPLES: usize = 32;
/// Both training fields and SIGNAL.
pub const HEADER_SAMPLES: usize = 2 * TRAINING_SAMPLES + SYMBOL_SAMPLES;
pub const DATA_CARRIERS: usize = 48;
pub const USED_CARRIERS: usize = 52;

/// The FFT bin of a subcarrier.
pub const fn bin(carrier: i32) -> usize {
    carrier.rem_euclid(FFT_SIZE as i32) as usize
}

/// The subcarrier in an FFT bin.
pub const fn carrier(bin: usize) -> i32 {
    (bin as i32 + 32) % 64 - 32
}

/// The pilots' bins and their values before the polarity is applied (17.3.5.10).
pub const PILOTS: [(usize, f32); 4] =
    [(bin(-21), 1.0), (bin(-7), 1.0), (bin(7), 1.0), (bin(21), -1.0)];

/// The bins that carry data, in the order in which they are filled (17.3.5.10).
pub const DATA_BINS: [usize; DATA_CARRIERS] = {
    let mut bins = [0; DATA_CARRIERS];
    let (mut carrier, mut filled) = (-26_i32, 0);
    while carrier <= 26 {
        if !matches!(carrier.abs(), 0 | 7 | 21) {
            bins[filled] = bin(carrier);
            filled += 1;
        }
        carrier += 1;
    }
    bins
};

/// The pilots' sign in a symbol, SIGNAL being symbol 0: the scrambler's output (17.3.5.10).
pub fn pilot_polarity(symbol: usize) -> f32 {
    const POLARITY: [f32; 127] = {
        let mut signs = [0.0; 127];
        let (mut state, mut n) = (0x7f, 0);
        while n < 127 {
            state = scrambler_step(state);
            signs[n] = 1.0 - 2.0 * (state & 1) as f32;
            n += 1;
        }
        signs
    };
    POLARITY[symbol % POLARITY.len()]
}

/// The short training symbol: every fourth subcarrier from -24 to 24 (17.3.3).
pub static SHORT_TRAINING: LazyLock<Bins> = LazyLock::new(|| {
    let unit = Complex32::new(1.0, 1.0) * (13.0_f32 / 6.0).sqrt();
    from_signs("+-+--+0--++++", 4, unit)
});

/// The long training symbol: subcarriers -26 to 26 (17.3.3).
pub static LONG_TRAINING: LazyLock<Bins> = LazyLock::new(|| {
    from_signs("++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++", 1, Complex32::ONE)
});

/// 1 in the 52 bins that carry something and 0 in the rest.
pub const USED: [f32; FFT_SIZE] = {
    let mut used = [0.0; FFT_SIZE];
    let mut carrier = 1;
    while carrier <= 26 {
        (used[bin(carrier)], used[bin(-carrier)]) = (1.0, 1.0);
        carrier += 1;
    }
    used
};

fn from_signs(signs: &str, spacing: i32, unit: Complex32) -> Bins {
    let mut bins = Bins::ZERO;
    for (place, sign) in (-(signs.len() as i32) / 2..).zip(signs.chars()) {
        match sign {
            '+' => bins.set(bin(place * spacing), unit),
            '-' => bins.set(bin(place * spacing), -unit),
            _ => {}
        }
    }
    bins
}
