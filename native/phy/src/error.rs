//! Arguments that the PHY refuses. Bad samples are never an error: they yield no frame.

use std::fmt;

use crate::clock::MAX_CLOCK_PPM;
use crate::{MAX_PSDU_BYTES, Rate};

/// An argument out of range, with the value that was given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error {
    RateMbps(f64),
    PsduBytes(usize),
    ScramblerSeed(i64),
    SnrDb(f64),
    CfoHz(f64),
    ClockPpm(f64),
    DelaySamples(f64),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RateMbps(mbps) => {
                let rates = Rate::ALL.map(|rate| rate.mbps().to_string()).join(", ");
                write!(f, "802.11p has no rate of {mbps} Mb/s; choose from {rates}")
            }
            Self::PsduBytes(bytes) => {
                write!(f, "a PSDU holds 1 to {MAX_PSDU_BYTES} bytes, not {bytes}")
            }
            Self::ScramblerSeed(seed) => write!(f, "a scrambler seed is 1 to 127, not {seed}"),
            Self::SnrDb(db) => write!(f, "the SNR must be -100 dB or more, not {db}"),
            Self::CfoHz(hz) => write!(f, "the carrier offset must be within +-5 MHz, not {hz} Hz"),
            Self::ClockPpm(ppm) => {
                write!(f, "the clock offset must be within +-{MAX_CLOCK_PPM} ppm, not {ppm}")
            }
            Self::DelaySamples(delay) => write!(f, "the delay is 0 to 1 samples, not {delay}"),
        }
    }
}

impl std::error::Error for Error {}
