//! The IEEE 802.11p OFDM physical layer: a transmitter, a receiver and a test channel.
//!
//! Clause numbers are those of IEEE Std 802.11-2016, where 802.11p is the OFDM PHY of clause 17
//! at 10 MHz channel spacing.
//!
//! ```
//! use v2v_phy::{Rate, Receiver, modulate, with_fcs};
//!
//! let psdu = with_fcs(b"hello");
//! let samples = modulate(&psdu, Rate::from_mbps(6.0)?, 93)?;
//! assert_eq!(Receiver::new().push(&samples)[0].psdu, psdu);
//! # Ok::<(), v2v_phy::Error>(())
//! ```

mod bins;
mod channel;
mod clock;
mod coding;
mod error;
pub mod fading;
mod ideal;
mod mapping;
mod ofdm;
mod rate;
mod rx;
mod signal;
mod simd;
mod tx;
mod viterbi;

pub use channel::Channel;
pub use clock::resample;
pub use coding::with_fcs;
pub use error::Error;
pub use ideal::decode_ideally;
pub use ofdm::SAMPLE_RATE_HZ;
pub use rate::Rate;
pub use rustfft::num_complex::Complex32;
pub use rx::{Counters, Frame, Receiver};
pub use signal::MAX_PSDU_BYTES;
pub use tx::modulate;
pub use viterbi::viterbi_kernel;
