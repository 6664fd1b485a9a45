//! The SIGNAL field (17.3.4): RATE, a reserved bit, LENGTH, even parity and a tail.

use crate::Rate;

/// The most that the 12-bit LENGTH can say (17.3.4.3).
pub const MAX_PSDU_BYTES: usize = 4095;
pub const SIGNAL_BITS: usize = 24;

const LENGTH_BIT: u32 = 5;
const PARITY_BIT: u32 = 17;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    pub rate: Rate,
    pub psdu_bytes: usize,
}

impl Signal {
    /// The field, least significant bit first.
    pub fn to_bytes(self) -> [u8; 3] {
        let word = self.rate.signal_code | (self.psdu_bytes as u32) << LENGTH_BIT;
        let [bytes @ .., _] = (word | (word.count_ones() & 1) << PARITY_BIT).to_le_bytes();
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let rate = Rate::ALL.into_iter().find(|rate| rate.signal_code == word & 0xf)?;
        let psdu_bytes = (word >> LENGTH_BIT) as usize & MAX_PSDU_BYTES;
        // The reserved bit is to be ignored on reception (17.3.4.4), except by the parity check.
        (word.count_ones().is_multiple_of(2) && psdu_bytes > 0).then_some(Self { rate, psdu_bytes })
    }
}
