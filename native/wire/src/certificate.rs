//! IEEE 1609.2 certificates (6.4).

use crate::keys::{Edits, WIDE_TAGS};
use crate::octets::Octets;
use crate::region::{Region, region};
use crate::{Result, Tagged};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certificate {
    /// The whole certificate in the form that is hashed.
    pub canonical: Vec<u8>,
    /// `toBeSigned`, also in canonical form.
    pub to_be_signed: Vec<u8>,
    /// The issuer's HashedId8, or none for a self-signed certificate.
    pub issuer: Option<Vec<u8>>,
    /// The `HashAlgorithm` of the issuer's signature and HashedId8: 0 is SHA-256, 1 SHA-384.
    pub issuer_hash: u8,
    pub id: Id,
    /// The HashedId3 of the authority that may revoke it, and the series of its lists.
    pub craca_id: Vec<u8>,
    pub crl_series: u16,
    /// The validity period, as Time64.
    pub start_us: u64,
    pub end_us: u64,
    /// The alternative of `Duration`, and its value.
    pub duration: (u8, u16),
    pub region: Option<Region>,
    /// The PSIDs of `appPermissions`.
    pub psids: Vec<u64>,
    /// The service-specific permissions of each of those.
    pub ssps: Vec<Option<Vec<u8>>>,
    pub issue_permissions: Vec<IssuePermission>,
    pub encryption_key: Option<Tagged>,
    /// None for an implicit certificate, whose key must be reconstructed.
    pub key: Option<Tagged>,
    /// An implicit certificate's compressed point, on its issuer's curve.
    pub reconstruction: Option<Vec<u8>>,
    pub signature: Option<Tagged>,
}

impl Certificate {
    /// The `HashAlgorithm` of this certificate's own HashedId8, and of what it signs (6.4.3).
    pub fn hash(&self) -> u8 {
        u8::from(self.key.as_ref().is_some_and(|key| WIDE_TAGS.contains(&key.tag)))
    }
}

/// A `CertificateId`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Id {
    Linkage { i: u16, value: Vec<u8> },
    Name(Vec<u8>),
    Binary(Vec<u8>),
    None,
    Unknown,
}

/// One `PsidGroupPermissions`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IssuePermission {
    /// None stands for all PSIDs.
    pub psids: Option<Vec<u64>>,
    pub min_chain_length: i64,
    /// -1 allows any greater length.
    pub chain_length_range: i64,
    /// Whether the chain may end in a certificate that signs application messages.
    pub for_applications: bool,
}

/// Microseconds in each alternative of `Duration`. The standard's year has 31,556,952 s.
const DURATION_UNITS_US: [u64; 7] =
    [1, 1_000, 1_000_000, 60_000_000, 3_600_000_000, 216_000_000_000, 31_556_952_000_000];

pub fn read(data: &[u8]) -> Result<Certificate> {
    let mut input = Octets::new("IEEE 1609.2 certificate", data);
    let certificate = certificate(&mut input)?;
    input.end()?;
    Ok(certificate)
}

pub(crate) fn certificate(input: &mut Octets) -> Result<Certificate> {
    let start = input.position;
    let mut edits = Edits::new();
    // Its first octet is what tells it from a certificate of TS 103 097 v1.2.1.
    let signed = match input.octet()? {
        0x00 => false,
        0x80 => true,
        _ => return input.fail("not a certificate's preamble"),
    };
    if input.octet()? != 3 {
        return input.fail("certificate version is not 3");
    }
    let explicit = input.octet()? == 0;
    let (issuer, issuer_hash) = match input.choice()? {
        0 => (Some(input.take(8)?.to_vec()), 0),
        1 => (None, input.octet()?),
        // The extensions follow `HashAlgorithm`: SHA-384, then SM3.
        tag => (Some(input.sized()?.to_vec()), tag - 1),
    };

    let to_be_signed_start = input.position;
    let mut present = input.preamble()?;
    let extended = present.next();
    let id = id(input)?;
    let (craca_id, crl_series) = (input.take(3)?.to_vec(), input.uint(2)? as u16);
    let start_us = input.uint(4)? * 1_000_000;
    let duration = (input.choice()?, input.uint(2)? as u16);
    let Some(unit_us) = DURATION_UNITS_US.get(usize::from(duration.0)) else {
        return input.fail("unknown unit of duration");
    };
    let end_us = start_us + u64::from(duration.1) * unit_us;
    let region = present.next().then(|| region(input)).transpose()?;
    if present.next() {
        input.skip(1)?; // assuranceLevel
    }
    let permitted = if present.next() { input.list(psid_ssp)? } else { Vec::new() };
    let (psids, ssps) = permitted.into_iter().unzip();
    let issue_permissions = if present.next() { input.list(issue_permission)? } else { Vec::new() };
    if present.next() {
        input.list(issue_permission)?; // certRequestPermissions
    }
    present.next(); // canRequestRollover is NULL
    let encryption_key =
        present.next().then(|| input.public_encryption_key(&mut edits)).transpose()?;
    let (key, reconstruction) = match input.choice()? {
        0 => (Some(input.public_key(&mut edits)?), None),
        1 => (None, Some(input.public_point(false, &mut edits)?)),
        _ => return input.fail("unknown kind of verification key"),
    };
    if extended {
        input.skip_extensions()?;
    }
    let to_be_signed = input.canonical_since(to_be_signed_start, &edits);

    if signed != explicit || key.is_some() != explicit {
        return input.fail("a certificate is explicit if and only if it has a key and a signature");
    }
    let signature = if signed { Some(input.signature(&mut edits)?.0) } else { None };
    Ok(Certificate {
        canonical: input.canonical_since(start, &edits),
        to_be_signed,
        issuer,
        issuer_hash,
        id,
        craca_id,
        crl_series,
        start_us,
        end_us,
        duration,
        region,
        psids,
        ssps,
        issue_permissions,
        encryption_key,
        key,
        reconstruction,
        signature,
    })
}

fn id(input: &mut Octets) -> Result<Id> {
    Ok(match input.choice()? {
        0 => {
            let grouped = input.preamble()?.next();
            let id = Id::Linkage { i: input.uint(2)? as u16, value: input.take(9)?.to_vec() };
            input.skip(if grouped { 4 + 9 } else { 0 })?;
            id
        }
        1 => Id::Name(input.sized()?.to_vec()),
        2 => Id::Binary(input.sized()?.to_vec()),
        3 => Id::None,
        _ => input.skip_sized().map(|()| Id::Unknown)?,
    })
}

fn psid_ssp(input: &mut Octets) -> Result<(u64, Option<Vec<u8>>)> {
    let has_ssp = input.preamble()?.next();
    let psid = input.unsigned()?;
    if !has_ssp {
        return Ok((psid, None));
    }
    // A `bitmapSsp` is an extension, so its own length follows that of the open type.
    let (skipped, octets) = (usize::from(input.choice()? == 1), input.sized()?);
    Ok((psid, Some(octets.get(skipped..).unwrap_or_default().to_vec())))
}

fn psid_ssp_range(input: &mut Octets) -> Result<u64> {
    let has_range = input.preamble()?.next();
    let psid = input.unsigned()?;
    if has_range {
        match input.choice()? {
            0 => input.skip_list(Octets::skip_sized)?,
            1 => {}
            _ => input.skip_sized()?,
        }
    }
    Ok(psid)
}

fn issue_permission(input: &mut Octets) -> Result<IssuePermission> {
    let mut present = input.preamble()?;
    let psids = match input.choice()? {
        0 => Some(input.list(psid_ssp_range)?),
        1 => None,
        // A kind of permission that we do not know grants nothing.
        _ => input.skip_sized().map(|()| Some(Vec::new()))?,
    };
    Ok(IssuePermission {
        psids,
        min_chain_length: if present.next() { input.signed()? } else { 1 },
        chain_length_range: if present.next() { input.signed()? } else { 0 },
        for_applications: !present.next() || input.octet()? & 0x80 != 0,
    })
}
