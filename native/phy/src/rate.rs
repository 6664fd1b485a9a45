//! The eight rates and the frame lengths that follow from them.

use crate::Error;
use crate::ofdm::{DATA_CARRIERS, HEADER_SAMPLES, SYMBOL_SAMPLES};

/// The SERVICE field, which precedes the PSDU (17.3.5.2).
pub(crate) const SERVICE_BITS: usize = 16;
/// The zeros that return the encoder to its first state (17.3.5.3).
pub(crate) const TAIL_BITS: usize = 6;

/// A modulation and a code rate (17.3.2.3).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    /// The place in [`Rate::ALL`].
    pub(crate) index: usize,
    /// N_BPSC, the coded bits on each subcarrier.
    pub(crate) carrier_bits: usize,
    /// N_DBPS, the data bits in each OFDM symbol.
    pub(crate) data_bits: usize,
    /// R1 to R4 of the SIGNAL field, R1 lowest (17.3.4.2).
    pub(crate) signal_code: u32,
}

impl Rate {
    /// Every rate, slowest first.
    pub const ALL: [Self; 8] = [
        Self { index: 0, carrier_bits: 1, data_bits: 24, signal_code: 0b1011 },
        Self { index: 1, carrier_bits: 1, data_bits: 36, signal_code: 0b1111 },
        Self { index: 2, carrier_bits: 2, data_bits: 48, signal_code: 0b1010 },
        Self { index: 3, carrier_bits: 2, data_bits: 72, signal_code: 0b1110 },
        Self { index: 4, carrier_bits: 4, data_bits: 96, signal_code: 0b1001 },
        Self { index: 5, carrier_bits: 4, data_bits: 144, signal_code: 0b1101 },
        Self { index: 6, carrier_bits: 6, data_bits: 192, signal_code: 0b1000 },
        Self { index: 7, carrier_bits: 6, data_bits: 216, signal_code: 0b1100 },
    ];
    /// The SIGNAL field is always BPSK at code rate 1/2 (17.3.4.1).
    pub(crate) const SIGNAL: Self = Self::ALL[0];
    pub(crate) const MAX_DATA_BITS: usize = Self::ALL[7].data_bits;

    pub fn from_mbps(mbps: f64) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|rate| rate.mbps() == mbps).ok_or(Error::RateMbps(mbps))
    }

    pub fn mbps(self) -> f64 {
        // A symbol lasts 8 microseconds (17.3.2.4).
        self.data_bits as f64 / 8.0
    }

    /// A frame's airtime in samples. The formula holds for lengths that SIGNAL cannot carry too.
    pub fn frame_samples(self, psdu_bytes: usize) -> usize {
        HEADER_SAMPLES + SYMBOL_SAMPLES * self.data_symbols(psdu_bytes)
    }

    /// N_SYM (17.3.5.4).
    pub(crate) fn data_symbols(self, psdu_bytes: usize) -> usize {
        (SERVICE_BITS + 8 * psdu_bytes + TAIL_BITS).div_ceil(self.data_bits)
    }

    /// N_CBPS, the coded bits in each OFDM symbol.
    pub(crate) fn coded_bits(self) -> usize {
        DATA_CARRIERS * self.carrier_bits
    }
}
