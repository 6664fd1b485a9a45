//! The WAVE Short Message Protocol (IEEE 1609.3), versions 2 and 3.

use crate::octets::Octets;
use crate::{Result, link};

/// An element's id and value.
pub type Extension<'a> = (u8, &'a [u8]);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wsm<'a> {
    pub version: u8,
    pub extensions: Vec<Extension<'a>>,
    pub psid: u64,
    pub data: &'a [u8],
    /// Real units may leave an unannounced FCS after the WSM.
    pub trailing_octets: usize,
}

/// Read an 802.11 data frame, giving its source address and the WSM in it.
pub fn read_frame(frame: &[u8]) -> Result<(&[u8], Wsm<'_>)> {
    let link = link::ieee80211(frame, false)?;
    match (link.source, link.ethertype, link.relayed) {
        (Some(source), Some(link::WSMP), false) => Ok((source, read(link.payload)?)),
        _ => Octets::new("802.11", frame).fail("not a WSM, sent outside a BSS and in the clear"),
    }
}

pub fn read(packet: &[u8]) -> Result<Wsm<'_>> {
    let mut input = Octets::new("WSMP", packet);
    let mut extensions = Vec::new();
    let first = input.octet()?;
    let (psid, data) = match first {
        0x02 => version_2(&mut input, &mut extensions)?,
        0x03 => version_3(&mut input, &mut extensions)?,
        0x0b => {
            read_extensions(&mut input, &mut extensions)?;
            version_3(&mut input, &mut extensions)?
        }
        _ => return input.fail("not version 2, or version 3 with null networking"),
    };
    Ok(Wsm { version: first & 7, extensions, psid, data, trailing_octets: input.rest().len() })
}

fn version_2<'a>(
    input: &mut Octets<'a>,
    extensions: &mut Vec<Extension<'a>>,
) -> Result<(u64, &'a [u8])> {
    const SAFETY_SUPPLEMENT: u8 = 0x81;
    let psid = psid(input)?;
    let element = loop {
        match input.octet()? {
            id @ 0..0x80 => {
                let length = input.octet()?;
                extensions.push((id, input.take(usize::from(length))?));
            }
            id @ 0x80..=0x82 => break id,
            _ => return input.fail("unknown element id"),
        }
    };
    let length = input.uint(2)? & 0x0fff;
    let data = input.take(length as usize)?;
    if element != SAFETY_SUPPLEMENT {
        return Ok((psid, data));
    }
    // Control octets come first, each but the last with its top bit set.
    match data.iter().position(|octet| octet & 0x80 == 0) {
        Some(last) => Ok((psid, &data[last + 1..])),
        None => input.fail("the control field has no end"),
    }
}

fn version_3<'a>(
    input: &mut Octets<'a>,
    extensions: &mut Vec<Extension<'a>>,
) -> Result<(u64, &'a [u8])> {
    let transport = input.octet()?;
    if transport > 1 {
        return input.fail("not addressed by PSID");
    }
    let psid = psid(input)?;
    if transport == 1 {
        read_extensions(input, extensions)?;
    }
    let length = count(input)?;
    Ok((psid, input.take(length)?))
}

/// One octet below 128, otherwise two, as 0x8000 + n.
fn count(input: &mut Octets) -> Result<usize> {
    match input.octet()? {
        short @ 0..0x80 => Ok(usize::from(short)),
        high @ 0x80..0xc0 => Ok(usize::from(high & 0x3f) << 8 | usize::from(input.octet()?)),
        _ => input.fail("reserved form of length"),
    }
}

fn read_extensions<'a>(input: &mut Octets<'a>, found: &mut Vec<Extension<'a>>) -> Result<()> {
    for _ in 0..count(input)? {
        let (id, length) = (input.octet()?, count(input)?);
        found.push((id, input.take(length)?));
    }
    Ok(())
}

/// A p-encoded PSID (IEEE 1609.12): the leading ones count the octets that follow.
fn psid(input: &mut Octets) -> Result<u64> {
    const OFFSETS: [u64; 4] = [0, 0x80, 0x4080, 0x20_4080];
    let more = input.rest().first().map_or(0, |first| first.leading_ones() as usize);
    let Some(offset) = OFFSETS.get(more) else {
        return input.fail("reserved form of PSID");
    };
    Ok((input.uint(more + 1)? & ((1 << (7 * (more + 1))) - 1)) + offset)
}
