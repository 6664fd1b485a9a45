//! GeoNetworking (ETSI EN 302 636-4-1), versions 0 and 1, and the Basic Transport Protocol.

use crate::Result;
use crate::octets::Octets;

const LAYER: &str = "GeoNetworking";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Basic<'a> {
    pub version: u8,
    /// Whether a security envelope follows, with the common header inside it.
    pub secured: bool,
    pub rest: &'a [u8],
}

/// The common header and what it announces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Packet<'a> {
    /// The type in the high four bits, and the subtype in the low ones.
    pub header_type: u8,
    /// The source's latitude and longitude, in tenths of a microdegree.
    pub position: (i32, i32),
    /// BTP's destination port.
    pub port: Option<u16>,
    pub payload: &'a [u8],
    pub trailing_octets: usize,
}

pub fn basic(packet: &[u8]) -> Result<Basic<'_>> {
    let mut input = Octets::new(LAYER, packet);
    let first = input.octet()?;
    if first >> 4 > 1 {
        return input.fail("version is not 0 or 1");
    }
    if first & 0x0f > 2 {
        return input.fail("unknown next header");
    }
    input.skip(3)?; // reserved, lifetime, remaining hops
    Ok(Basic { version: first >> 4, secured: first & 0x0f == 2, rest: input.rest() })
}

pub fn common(packet: &[u8]) -> Result<Packet<'_>> {
    let mut input = Octets::new(LAYER, packet);
    let btp = match input.octet()? >> 4 {
        1 | 2 => true,
        0 | 3 => false, // nothing, or IPv6
        _ => return input.fail("unknown transport protocol"),
    };
    let header_type = input.octet()?;
    // The extended header's octets before and after the source's position vector.
    let (before, after) = match header_type {
        0x10 => (0, 0),                       // beacon
        0x20 | 0x61 => (4, 20),               // unicast, location reply
        0x30..=0x32 | 0x40..=0x42 => (4, 16), // anycast and broadcast to an area
        0x50 => (0, 4),                       // single hop
        0x51 => (4, 0),                       // several hops
        0x60 => (4, 8),                       // location request
        _ => return input.fail("unknown header type"),
    };
    input.skip(2)?; // traffic class, flags
    let length = input.uint(2)? as usize;
    input.skip(2 + before + 8 + 4)?; // hop limit, reserved; the source's address and time
    let position = (input.uint(4)? as i32, input.uint(4)? as i32);
    input.skip(4 + after)?; // speed, heading
    let mut payload = input.take(length)?;
    let mut port = None;
    if btp && !matches!(header_type, 0x10 | 0x60 | 0x61) {
        let Some(([high, low, _, _], rest)) = payload.split_first_chunk() else {
            input.layer = "BTP";
            return input.fail("cut short");
        };
        (port, payload) = (Some(u16::from_be_bytes([*high, *low])), rest);
    }
    Ok(Packet { header_type, position, port, payload, trailing_octets: input.rest().len() })
}
