//! The 802.11 MAC header and the WAVE Short Message Protocol, version 3 (IEEE 1609.3).

use crate::Result;
use crate::octets::Octets;

const WSMP_ETHERTYPE: u64 = 0x88dc;
const SNAP: [u8; 6] = [0xaa, 0xaa, 0x03, 0, 0, 0];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Wsm<'a> {
    pub psid: u64,
    pub data: &'a [u8],
}

/// Read an 802.11 data frame, giving its source address and the WSM in it.
///
/// Octets after the WSM are ignored, as real units may leave an unannounced FCS there.
pub fn read_frame(frame: &[u8]) -> Result<(&[u8], Wsm<'_>)> {
    let mut input = Octets::new("802.11", frame);
    let qos = match input.octet()? {
        0x88 => true,
        0x08 => false,
        _ => return input.fail("not a data frame"),
    };
    // To DS, From DS, More Fragments, Protected and +HTC are all clear outside a BSS.
    if input.octet()? & 0b1100_0111 != 0 {
        return input.fail("not sent outside a BSS, whole and in the clear");
    }
    input.skip(2 + 6)?; // duration, destination
    let source = input.take(6)?;
    input.skip(6 + 2 + if qos { 2 } else { 0 })?; // BSSID, sequence, QoS control
    if input.rest().starts_with(&SNAP) {
        input.skip(SNAP.len())?;
    }
    if input.uint(2)? != WSMP_ETHERTYPE {
        return input.fail("the EtherType is not WSMP's");
    }
    Ok((source, read(input.rest())?))
}

pub fn read(packet: &[u8]) -> Result<Wsm<'_>> {
    let mut input = Octets::new("WSMP", packet);
    match input.octet()? {
        0x03 => {}
        0x0b => skip_extensions(&mut input)?,
        _ => return input.fail("not version 3 with null networking"),
    }
    let transport = input.octet()?;
    if transport > 1 {
        return input.fail("not addressed by PSID");
    }
    let psid = psid(&mut input)?;
    if transport == 1 {
        skip_extensions(&mut input)?;
    }
    let length = count(&mut input)?;
    Ok(Wsm { psid, data: input.take(length)? })
}

/// One octet below 128, otherwise two, as 0x8000 + n.
fn count(input: &mut Octets) -> Result<usize> {
    match input.octet()? {
        short @ 0..0x80 => Ok(usize::from(short)),
        high @ 0x80..0xc0 => Ok(usize::from(high & 0x3f) << 8 | usize::from(input.octet()?)),
        _ => input.fail("reserved form of length"),
    }
}

fn skip_extensions(input: &mut Octets) -> Result<()> {
    for _ in 0..count(input)? {
        input.skip(1)?; // element id
        let length = count(input)?;
        input.skip(length)?;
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
