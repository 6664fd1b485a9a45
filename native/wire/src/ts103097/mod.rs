//! ETSI TS 103 097 v1.2.1 (protocol version 2), the format before the ASN.1 one.
//!
//! Every choice in it ends in a case for unknown codes, which holds one vector. Unknown fields are
//! therefore stepped over, and algorithms other than P-256 are handed on as their opaque content.

mod certificate;
mod elements;
mod message;

pub use certificate::{Certificate, Permission, Position, Region, read_certificate};
pub use elements::{Coded, Signer};
pub use message::{Location, Message, Recipient, Signature, read};

/// The first octet of a SecuredMessage and of a certificate.
pub const VERSION: u8 = 2;

/// Values of `PublicKeyAlgorithm`.
pub const ECDSA_P256_SHA256: u8 = 0;
pub const ECIES_P256: u8 = 1;
/// The only standard `SymmetricAlgorithm`.
pub const AES_128_CCM: u8 = 0;

/// Values of `PayloadType`.
pub const UNSECURED: u8 = 0;
pub const SIGNED: u8 = 1;
pub const ENCRYPTED: u8 = 2;
pub const SIGNED_EXTERNAL: u8 = 3;
pub const SIGNED_AND_ENCRYPTED: u8 = 4;

const LAYER: &str = "TS 103 097 v1.2.1";
