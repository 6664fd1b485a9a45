//! IEEE 1609.2 certificates (6.4).

use crate::keys::Edits;
use crate::octets::Octets;
use crate::{Result, Tagged};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certificate {
    /// The whole certificate in the form that is hashed.
    pub canonical: Vec<u8>,
    /// `toBeSigned`, also in canonical form.
    pub to_be_signed: Vec<u8>,
    /// The issuer's HashedId8, or none for a self-signed certificate.
    pub issuer: Option<Vec<u8>>,
    /// The validity period, as Time64.
    pub start_us: u64,
    pub end_us: u64,
    /// The PSIDs of `appPermissions`.
    pub psids: Vec<u64>,
    pub issue_permissions: Vec<IssuePermission>,
    /// None for an implicit certificate, whose key must be reconstructed.
    pub key: Option<Tagged>,
    pub signature: Option<Tagged>,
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
    let signed = input.preamble()?.next();
    if input.octet()? != 3 {
        return input.fail("certificate version is not 3");
    }
    let explicit = input.octet()? == 0;
    let issuer = match input.choice()? {
        0 => Some(input.take(8)?.to_vec()),
        1 => input.skip(1).map(|()| None)?,
        _ => Some(input.sized()?.to_vec()),
    };

    let to_be_signed_start = input.position;
    let mut present = input.preamble()?;
    let extended = present.next();
    skip_id(input)?;
    input.skip(3 + 2)?; // cracaId, crlSeries
    let start_us = input.uint(4)? * 1_000_000;
    let Some(unit_us) = DURATION_UNITS_US.get(usize::from(input.choice()?)) else {
        return input.fail("unknown unit of duration");
    };
    let end_us = start_us + input.uint(2)? * unit_us;
    if present.next() {
        skip_region(input)?;
    }
    if present.next() {
        input.skip(1)?; // assuranceLevel
    }
    let psids = if present.next() { input.list(psid_ssp)? } else { Vec::new() };
    let issue_permissions = if present.next() { input.list(issue_permission)? } else { Vec::new() };
    if present.next() {
        input.list(issue_permission)?; // certRequestPermissions
    }
    present.next(); // canRequestRollover is NULL
    if present.next() {
        input.skip_public_encryption_key(&mut edits)?;
    }
    let key = match input.choice()? {
        0 => Some(input.public_key(&mut edits)?),
        1 => input.public_point(&mut edits).map(|_| None)?,
        _ => return input.fail("unknown kind of verification key"),
    };
    if extended {
        input.skip_extensions()?;
    }
    let to_be_signed = input.canonical_since(to_be_signed_start, &edits);

    if signed != explicit || key.is_some() != explicit {
        return input.fail("a certificate is explicit if and only if it has a key and a signature");
    }
    let signature = if signed { Some(input.signature(&mut edits)?) } else { None };
    Ok(Certificate {
        canonical: input.canonical_since(start, &edits),
        to_be_signed,
        issuer,
        start_us,
        end_us,
        psids,
        issue_permissions,
        key,
        signature,
    })
}

fn skip_id(input: &mut Octets) -> Result<()> {
    match input.choice()? {
        0 => {
            let grouped = input.preamble()?.next();
            input.skip(2 + 9 + if grouped { 4 + 9 } else { 0 })
        }
        3 => Ok(()),
        _ => input.skip_sized(),
    }
}

fn skip_region(input: &mut Octets) -> Result<()> {
    const LOCATION: usize = 8;
    match input.choice()? {
        0 => input.skip(LOCATION + 2),
        1 => input.skip_list(|input| input.skip(2 * LOCATION)),
        2 => input.skip_list(|input| input.skip(LOCATION)),
        3 => input.skip_list(skip_identified_region),
        _ => input.skip_sized(),
    }
}

fn skip_identified_region(input: &mut Octets) -> Result<()> {
    let form = input.choice()?;
    if form > 2 {
        return input.skip_sized();
    }
    input.skip(2)?; // country
    match form {
        0 => Ok(()),
        1 => input.skip_list(|input| input.skip(1)),
        _ => input.skip_list(|input| {
            input.skip(1)?;
            input.skip_list(|input| input.skip(2))
        }),
    }
}

fn psid_ssp(input: &mut Octets) -> Result<u64> {
    let has_ssp = input.preamble()?.next();
    let psid = input.unsigned()?;
    if has_ssp {
        input.choice()?;
        input.skip_sized()?;
    }
    Ok(psid)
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
