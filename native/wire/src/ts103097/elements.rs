//! The basic elements that messages and certificates share (section 4).

use super::{ECDSA_P256_SHA256, ECIES_P256};
use crate::Result;
use crate::octets::Octets;

const FIELD_OCTETS: usize = 32;
pub(super) const X_ONLY: u8 = 0;

/// An algorithm's code, and a value that belongs to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Coded<'a> {
    pub algorithm: u8,
    pub value: &'a [u8],
}

/// Who signed a message or issued a certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signer {
    Itself,
    Digest([u8; 8]),
    /// One certificate is attached.
    Certificate,
    /// A vector of certificates is attached.
    Chain,
    /// The code of the algorithm, and its digest.
    OtherDigest(u8, [u8; 8]),
    Unknown(u8),
}

/// A length or an `IntX`: each leading one bit announces one more octet (4.1, 4.2.1).
pub(super) fn int_x(input: &mut Octets) -> Result<u64> {
    let first = input.octet()?;
    let more = first.leading_ones() as usize;
    if more == 8 {
        return input.fail("a number of more than 56 bits");
    }
    let high = u64::from(first & 0x7f >> more);
    Ok(input.take(more)?.iter().fold(high, |value, &octet| value << 8 | u64::from(octet)))
}

pub(super) fn opaque<'a>(input: &mut Octets<'a>) -> Result<&'a [u8]> {
    let length = int_x(input)?;
    input.take(usize::try_from(length).unwrap_or(usize::MAX))
}

/// Reads a vector, calling `item` until it is used up. `item` must take at least one octet.
pub(super) fn each<'a>(
    input: &mut Octets<'a>,
    mut item: impl FnMut(&mut Octets<'a>) -> Result<()>,
) -> Result<()> {
    let length = opaque(input)?.len();
    // A cursor that ends with the vector, but counts from the same start.
    let mut inner = Octets::new(input.layer, input.since(0));
    inner.position = input.position - length;
    while !inner.rest().is_empty() {
        item(&mut inner)?;
    }
    Ok(())
}

pub(super) fn list<'a, T>(
    input: &mut Octets<'a>,
    mut item: impl FnMut(&mut Octets<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    each(input, |input| item(input).map(|read| items.push(read)))?;
    Ok(items)
}

pub(super) fn array<const N: usize>(input: &mut Octets) -> Result<[u8; N]> {
    let mut octets = [0; N];
    octets.copy_from_slice(input.take(N)?);
    Ok(octets)
}

/// Stores a field that may appear once: with two, readers could disagree on what was signed.
pub(super) fn once<T>(slot: &mut Option<T>, value: T, input: &Octets) -> Result<()> {
    if slot.replace(value).is_some() { input.fail("a field appears twice") } else { Ok(()) }
}

/// A `Time32`, on the scale of `Time64`.
pub(super) fn time32_us(input: &mut Octets) -> Result<u64> {
    Ok(input.uint(4)? * 1_000_000)
}

/// An `EccPoint` of P-256. Its type codes are SEC 1's, apart from `X_ONLY`.
pub(super) fn point<'a>(input: &mut Octets<'a>) -> Result<&'a [u8]> {
    let start = input.position;
    match input.octet()? {
        X_ONLY | 2 | 3 => input.skip(FIELD_OCTETS)?,
        4 => input.skip(2 * FIELD_OCTETS)?,
        _ => return input.fail("not a curve point"),
    }
    Ok(input.since(start))
}

/// A `PublicKey`. The value is a point, which for ECIES follows the symmetric algorithm's code.
pub(super) fn public_key<'a>(input: &mut Octets<'a>) -> Result<Coded<'a>> {
    let algorithm = input.octet()?;
    let start = input.position;
    let value = match algorithm {
        ECDSA_P256_SHA256 => point(input)?,
        ECIES_P256 => {
            input.skip(1)?;
            point(input)?;
            input.since(start)
        }
        _ => opaque(input)?,
    };
    Ok(Coded { algorithm, value })
}

/// A `Signature`: its algorithm, then r ‖ s, or an unknown algorithm's own octets.
pub(super) fn signature(input: &mut Octets) -> Result<(u8, Vec<u8>)> {
    let algorithm = input.octet()?;
    if algorithm != ECDSA_P256_SHA256 {
        return Ok((algorithm, opaque(input)?.to_vec()));
    }
    let r = &point(input)?[1..=FIELD_OCTETS];
    Ok((algorithm, [r, input.take(FIELD_OCTETS)?].concat()))
}

/// A `SignerInfo`, up to any certificates that it holds.
pub(super) fn signer(input: &mut Octets) -> Result<Signer> {
    Ok(match input.octet()? {
        0 => Signer::Itself,
        1 => Signer::Digest(array(input)?),
        2 => Signer::Certificate,
        3 => Signer::Chain,
        4 => Signer::OtherDigest(input.octet()?, array(input)?),
        kind => opaque(input).map(|_| Signer::Unknown(kind))?,
    })
}
