//! Link layers, down to the EtherType: radiotap, 802.11, Ethernet, Linux's cooked headers and LLC.

use crate::Result;
use crate::octets::Octets;

pub const WSMP: u16 = 0x88dc;
pub const GEONETWORKING: u16 = 0x8947;

const SNAP: [u8; 3] = [0xaa, 0xaa, 0x03];
const VLAN_TAGS: [u16; 3] = [0x8100, 0x88a8, 0x9100];
/// Below this, the field is an IEEE 802.3 length, and LLC follows.
const FIRST_ETHERTYPE: u16 = 0x600;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Link<'a> {
    pub source: Option<&'a [u8]>,
    pub qos_tid: Option<u8>,
    /// "snap" or "epd", where a sender has that choice.
    pub llc: Option<&'static str>,
    /// None for management frames, protected ones and others that show no protocol.
    pub ethertype: Option<u16>,
    /// Whether an 802.11 frame was sent through an access point or a mesh.
    pub relayed: bool,
    pub payload: &'a [u8],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Radiotap<'a> {
    pub announces_fcs: bool,
    /// The driver has padded the MAC header to a multiple of four octets.
    pub padded: bool,
    pub frame: &'a [u8],
}

pub fn radiotap(packet: &[u8]) -> Result<Radiotap<'_>> {
    let mut input = Octets::new("radiotap", packet);
    if input.octet()? != 0 {
        return input.fail("version is not 0");
    }
    input.skip(1)?;
    let length = usize::from((input.uint(2)? as u16).swap_bytes());
    let Some((header, frame)) = packet.split_at_checked(length) else {
        return input.fail("the header is longer than the packet");
    };
    let mut input = Octets::new("radiotap", header);
    input.skip(4)?;
    let mut bitmap = input.take(4)?;
    let (has_timer, has_flags) = (bitmap[0] & 1 != 0, bitmap[0] & 2 != 0);
    while bitmap[3] & 0x80 != 0 {
        bitmap = input.take(4)?;
    }
    if has_timer {
        input.skip(input.position % 8 + 8)?; // It is aligned to its eight octets.
    }
    let flags = if has_flags { input.octet()? } else { 0 };
    Ok(Radiotap { announces_fcs: flags & 0x10 != 0, padded: flags & 0x20 != 0, frame })
}

pub fn ieee80211(frame: &[u8], padded: bool) -> Result<Link<'_>> {
    const NO_BODY: u8 = 0x40;
    const FRAGMENTED_OR_PROTECTED: u8 = 0x44;
    const AGGREGATE: u8 = 0x80;
    let mut input = Octets::new("802.11", frame);
    let control = input.octet()?;
    if control & 3 != 0 {
        return input.fail("version is not 0");
    }
    let flags = input.octet()?;
    input.skip(2 + 6)?; // duration, receiver
    let (management, data) = (control & 0x0c == 0, control & 0x0c == 8);
    if !management && !data {
        return Ok(Link::default());
    }
    let (transmitter, third) = (input.take(6)?, input.take(6)?);
    input.skip(2)?; // sequence
    let source = match flags & 3 {
        2 if data => third,
        3 if data => input.take(6)?,
        _ => transmitter,
    };
    let mut link = Link { source: Some(source), relayed: flags & 3 != 0, ..Link::default() };
    let mut readable = data && control & NO_BODY == 0 && flags & FRAGMENTED_OR_PROTECTED == 0;
    if data && control & 0x80 != 0 {
        let qos = input.take(2)?[0];
        link.qos_tid = Some(qos & 0x0f);
        readable &= qos & AGGREGATE == 0;
        input.skip(if flags & 0x80 != 0 { 4 } else { 0 })?; // HT control
    }
    if !readable {
        return Ok(link);
    }
    input.skip(if padded { input.position % 4 } else { 0 })?;
    snap_or_epd(input, link)
}

pub fn ethernet(packet: &[u8]) -> Result<Link<'_>> {
    let mut input = Octets::new("Ethernet", packet);
    input.skip(6)?;
    let link = Link { source: Some(input.take(6)?), ..Link::default() };
    let protocol = input.uint(2)?;
    carried(input, protocol as u16, link)
}

/// What `tcpdump -i any` writes: LINKTYPE_LINUX_SLL.
pub fn cooked(packet: &[u8]) -> Result<Link<'_>> {
    let mut input = Octets::new("Linux cooked header", packet);
    input.skip(2 + 2)?; // direction, kind of device
    let (length, address, protocol) = (input.uint(2)?, input.take(8)?, input.uint(2)?);
    let link = Link { source: (length == 6).then(|| &address[..6]), ..Link::default() };
    carried(input, protocol as u16, link)
}

/// LINKTYPE_LINUX_SLL2.
pub fn cooked2(packet: &[u8]) -> Result<Link<'_>> {
    let mut input = Octets::new("Linux cooked header", packet);
    let protocol = input.uint(2)?;
    input.skip(2 + 4 + 2 + 1)?; // reserved, interface, kind of device, direction
    let (length, address) = (input.octet()?, input.take(8)?);
    let link = Link { source: (length == 6).then(|| &address[..6]), ..Link::default() };
    carried(input, protocol as u16, link)
}

/// A SNAP header or a bare EtherType.
pub fn llc(packet: &[u8]) -> Result<Link<'_>> {
    snap_or_epd(Octets::new("LLC", packet), Link::default())
}

fn snap_or_epd<'a>(mut input: Octets<'a>, link: Link<'a>) -> Result<Link<'a>> {
    let snap = input.rest().starts_with(&SNAP);
    input.skip(if snap { SNAP.len() + 3 } else { 0 })?;
    let protocol = input.uint(2)?;
    carried(input, protocol as u16, Link { llc: Some(if snap { "snap" } else { "epd" }), ..link })
}

fn carried<'a>(mut input: Octets<'a>, mut protocol: u16, mut link: Link<'a>) -> Result<Link<'a>> {
    while VLAN_TAGS.contains(&protocol) {
        input.skip(2)?;
        protocol = input.uint(2)? as u16;
    }
    if protocol < FIRST_ETHERTYPE && input.rest().starts_with(&SNAP) {
        input.skip(SNAP.len() + 3)?;
        link.llc = Some("snap");
        protocol = input.uint(2)? as u16;
    }
    let ethertype = (protocol >= FIRST_ETHERTYPE).then_some(protocol);
    Ok(Link { ethertype, payload: input.rest(), ..link })
}
