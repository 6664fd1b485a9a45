//! IEEE 1609.2 secured protocol data units (6.3).

use crate::certificate::certificate;
use crate::keys::Edits;
use crate::octets::Octets;
use crate::{Result, Tagged};

const LAYER: &str = "IEEE 1609.2";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Spdu<'a> {
    Unsecured(&'a [u8]),
    Signed(Signed<'a>),
    /// An alternative of `Ieee1609Dot2Content` that is not read further: its index and octets.
    Other(u8, &'a [u8]),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signed<'a> {
    /// The `HashAlgorithm`: 0 is SHA-256.
    pub hash: u8,
    /// `tbsData` as received. Encoding it again could change it, and break the signature.
    pub to_be_signed: &'a [u8],
    pub payload: &'a [u8],
    pub psid: u64,
    pub generation_us: Option<u64>,
    pub expiry_us: Option<u64>,
    /// The signer's HashedId8, if that is how the message names it.
    pub signer: Option<&'a [u8]>,
    /// In canonical form: the signer's, then each one's issuer.
    pub certificates: Vec<Vec<u8>>,
    pub signature: Tagged,
}

/// Read an `Ieee1609Dot2Data` that fills `data`.
pub fn read(data: &[u8]) -> Result<Spdu<'_>> {
    let mut input = Octets::new(LAYER, data);
    let spdu = spdu(&mut input)?;
    input.end()?;
    Ok(spdu)
}

/// The length of the `Ieee1609Dot2Data` at the start of `data`.
pub fn length(data: &[u8]) -> Result<usize> {
    let mut input = Octets::new(LAYER, data);
    spdu(&mut input).map(|_| input.position)
}

fn content_tag(input: &mut Octets) -> Result<u8> {
    if input.octet()? != 3 {
        return input.fail("protocol version is not 3");
    }
    input.choice()
}

fn spdu<'a>(input: &mut Octets<'a>) -> Result<Spdu<'a>> {
    match content_tag(input)? {
        0 => input.sized().map(Spdu::Unsecured),
        1 => signed(input).map(Spdu::Signed),
        2 => input.fail("encrypted data is not supported"),
        tag => Ok(Spdu::Other(tag, input.sized()?)),
    }
}

fn signed<'a>(input: &mut Octets<'a>) -> Result<Signed<'a>> {
    let hash = input.octet()?;
    let start = input.position;
    let payload = payload(input)?;

    let mut present = input.preamble()?;
    let extended = present.next();
    let psid = input.unsigned()?;
    let generation_us = present.next().then(|| input.uint(8)).transpose()?;
    let expiry_us = present.next().then(|| input.uint(8)).transpose()?;
    if present.next() {
        input.skip(10)?; // generationLocation
    }
    if present.next() {
        input.skip(3)?; // p2pcdLearningRequest
    }
    if present.next() {
        skip_missing_crl(input)?;
    }
    if present.next() {
        skip_encryption_key(input)?;
    }
    if extended {
        input.skip_extensions()?;
    }
    let to_be_signed = input.since(start);

    let (signer, certificates) = match input.choice()? {
        0 => (Some(input.take(8)?), Vec::new()),
        1 => (None, input.list(|input| Ok(certificate(input)?.canonical))?),
        2 => (None, Vec::new()),
        _ => return input.fail("unknown kind of signer"),
    };
    let signature = input.signature(&mut Edits::new())?;
    Ok(Signed {
        hash,
        to_be_signed,
        payload,
        psid,
        generation_us,
        expiry_us,
        signer,
        certificates,
        signature,
    })
}

/// A `SignedDataPayload`. No V2X profile nests security, so only unsecured data may be inside.
fn payload<'a>(input: &mut Octets<'a>) -> Result<&'a [u8]> {
    let mut present = input.preamble()?;
    let (extended, inline, external) = (present.next(), present.next(), present.next());
    if !inline || external || content_tag(input)? != 0 {
        return input.fail("the signed payload is not plain, inline data");
    }
    let data = input.sized()?;
    if extended {
        input.skip_extensions()?;
    }
    Ok(data)
}

fn skip_missing_crl(input: &mut Octets) -> Result<()> {
    let extended = input.preamble()?.next();
    input.skip(3 + 2)?; // cracaId, crlSeries
    if extended { input.skip_extensions() } else { Ok(()) }
}

fn skip_encryption_key(input: &mut Octets) -> Result<()> {
    match input.choice()? {
        0 => input.skip_public_encryption_key(&mut Edits::new()),
        1 if input.choice()? == 0 => input.skip(16),
        1 => input.skip_sized(),
        _ => input.fail("unknown kind of encryption key"),
    }
}
