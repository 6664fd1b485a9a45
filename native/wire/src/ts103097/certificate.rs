//! Certificates (section 6), with their regions (4.2.20 to 4.2.26).

use super::elements::{
    Coded, Signer, X_ONLY, array, each, int_x, list, once, opaque, point, public_key, signature,
    signer, time32_us,
};
use super::{ECDSA_P256_SHA256, LAYER, Signature, VERSION};
use crate::Result;
use crate::octets::Octets;

/// Latitude and longitude, in tenths of a microdegree.
pub type Position = (i32, i32);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Region {
    Anywhere,
    Circle {
        center: Position,
        radius_m: u16,
    },
    /// North-west and south-east corners.
    Rectangles(Vec<(Position, Position)>),
    Polygon(Vec<Position>),
    /// Dictionary 0 is ISO 3166-1, and 1 the UN's statistics division.
    Identified {
        dictionary: u8,
        identifier: u16,
        local: u64,
    },
    Unknown(u8),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Permission<'a> {
    pub its_aid: u64,
    pub ssp: Option<&'a [u8]>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Certificate<'a> {
    /// The whole certificate, as received.
    pub octets: &'a [u8],
    /// The same with an x-only R. The last 8 octets of its SHA-256 are the certificate's digest.
    pub canonical: Vec<u8>,
    /// Never `Certificate` or `Chain`.
    pub issuer: Signer,
    /// 1 is an authorization ticket, 2 an authorization authority and 4 a root.
    pub subject_type: u8,
    pub name: &'a [u8],
    /// For P-256, a SEC 1 point as received.
    pub key: Option<Coded<'a>>,
    /// For P-256, the symmetric algorithm's code and then a point.
    pub encryption_key: Option<Coded<'a>>,
    pub assurance: Option<u8>,
    pub reconstruction_value: Option<&'a [u8]>,
    pub permissions: Vec<Permission<'a>>,
    /// On the scale of `Time64`. A certificate may state only its end.
    pub start_us: Option<u64>,
    pub end_us: Option<u64>,
    pub region: Option<Region>,
    pub signature: Signature<'a>,
}

/// A certificate that fills `data`.
pub fn read_certificate(data: &[u8]) -> Result<Certificate<'_>> {
    let mut input = Octets::new(LAYER, data);
    let read = certificate(&mut input)?;
    input.end().map(|()| read)
}

pub(super) fn certificate<'a>(input: &mut Octets<'a>) -> Result<Certificate<'a>> {
    let start = input.position;
    if input.octet()? != VERSION {
        return input.fail("not a version 2 certificate");
    }
    let issuer = signer(input)?;
    // Section 6.1 forbids these, which also rules out nesting.
    if matches!(issuer, Signer::Certificate | Signer::Chain) {
        return input.fail("a certificate inside a certificate");
    }
    let subject_type = input.octet()?;
    let name = opaque(input)?;

    let (mut key, mut encryption_key) = (None, None);
    let (mut assurance, mut reconstruction_value) = (None, None);
    let mut permissions = Vec::new();
    each(input, |input| match input.octet()? {
        0 => once(&mut key, public_key(input)?, input),
        1 => once(&mut encryption_key, public_key(input)?, input),
        2 => once(&mut assurance, input.octet()?, input),
        3 => once(&mut reconstruction_value, point(input)?, input),
        kind @ (32 | 33) => each(input, |input| {
            let its_aid = int_x(input)?;
            let ssp = if kind == 33 { Some(opaque(input)?) } else { None };
            permissions.push(Permission { its_aid, ssp });
            Ok(())
        }),
        _ => opaque(input).map(drop),
    })?;

    let (mut period, mut area) = (None, None);
    each(input, |input| match input.octet()? {
        0 => once(&mut period, (None, time32_us(input)?), input),
        1 => once(&mut period, (Some(time32_us(input)?), time32_us(input)?), input),
        2 => {
            let start_us = time32_us(input)?;
            once(&mut period, (Some(start_us), start_us + duration_us(input)?), input)
        }
        3 => once(&mut area, region(input)?, input),
        _ => opaque(input).map(drop),
    })?;

    let covers = input.since(start);
    let (algorithm, value) = signature(input)?;
    let octets = input.since(start);
    let canonical = match algorithm {
        ECDSA_P256_SHA256 => [covers, &[algorithm, X_ONLY], &value].concat(),
        _ => octets.to_vec(),
    };
    Ok(Certificate {
        octets,
        canonical,
        issuer,
        subject_type,
        name,
        key,
        encryption_key,
        assurance,
        reconstruction_value,
        permissions,
        start_us: period.and_then(|(start_us, _)| start_us),
        end_us: period.map(|(_, end_us)| end_us),
        region: area,
        signature: Signature { covers, algorithm, value },
    })
}

/// Three bits of unit and 13 of count (4.2.17).
fn duration_us(input: &mut Octets) -> Result<u64> {
    const UNITS_S: [u64; 5] = [1, 60, 3600, 60 * 3600, 31_556_925];
    let duration = input.uint(2)?;
    match UNITS_S.get((duration >> 13) as usize) {
        Some(unit_s) => Ok((duration & 0x1fff) * unit_s * 1_000_000),
        None => input.fail("an unknown unit of duration"),
    }
}

pub(super) fn position(input: &mut Octets) -> Result<Position> {
    Ok((i32::from_be_bytes(array(input)?), i32::from_be_bytes(array(input)?)))
}

fn region(input: &mut Octets) -> Result<Region> {
    Ok(match input.octet()? {
        0 => Region::Anywhere,
        1 => {
            Region::Circle { center: position(input)?, radius_m: u16::from_be_bytes(array(input)?) }
        }
        2 => Region::Rectangles(list(input, |input| Ok((position(input)?, position(input)?)))?),
        3 => Region::Polygon(list(input, position)?),
        4 => Region::Identified {
            dictionary: input.octet()?,
            identifier: u16::from_be_bytes(array(input)?),
            local: int_x(input)?,
        },
        kind => opaque(input).map(|_| Region::Unknown(kind))?,
    })
}
