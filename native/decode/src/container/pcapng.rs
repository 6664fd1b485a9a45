//! pcapng: sections, each with its own byte order and interfaces.

use std::io::Read;
use std::ops::Range;

use super::{Next, Order, Record, Start, Window};

pub const SECTION: u32 = 0x0a0d_0d0a;
const INTERFACE: u32 = 1;
const OBSOLETE_PACKET: u32 = 2;
const SIMPLE_PACKET: u32 = 3;
const ENHANCED_PACKET: u32 = 6;

/// The type and the length before a block's body, and the length again after it.
const FRAMING: usize = 12;
const MAX_BLOCK: usize = 16 << 20;
const MAX_INTERFACES: usize = 1 << 16;
const SECOND_NS: i128 = 1_000_000_000;
const TOO_SHORT: &str = "a block is too short for what it holds";

struct Interface {
    link_type: u16,
    snap_length: usize,
    ticks_per_second: i128,
    offset_s: i64,
}

struct Packet {
    link_type: u16,
    unix_ns: Option<i128>,
    /// Within the block's body.
    data: Range<usize>,
}

#[derive(Default)]
pub struct Pcapng {
    order: Order,
    interfaces: Vec<Interface>,
}

impl Pcapng {
    pub fn read<'a>(&mut self, window: &'a mut Window<impl Read>) -> Next<'a> {
        while !window.at_end()? {
            let length = self.length(window.need(FRAMING)?).map_err(|why| window.damage(why))?;
            let packet = self.block(window.need(length)?).map_err(|why| window.damage(why))?;
            if let Some(Packet { link_type, unix_ns, data }) = packet {
                let data = &window.take(length)[8..][data];
                return Ok(Some(Record {
                    start: Start::LinkType(link_type),
                    unix_ns,
                    line: None,
                    data,
                }));
            }
            window.take(length);
        }
        Ok(None)
    }

    fn length(&mut self, head: &[u8]) -> Result<usize, &'static str> {
        if self.order.u32(head, 0) == SECTION {
            self.order = Order { big: head[8] == 0x1a };
            if self.order.u32(head, 8) != 0x1a2b_3c4d {
                return Err("a section has no byte-order mark");
            }
            self.interfaces.clear();
        }
        let length = self.order.u32(head, 4) as usize;
        let possible = (FRAMING..=MAX_BLOCK).contains(&length) && length.is_multiple_of(4);
        if possible { Ok(length) } else { Err("a block has an impossible length") }
    }

    fn block(&mut self, block: &[u8]) -> Result<Option<Packet>, &'static str> {
        let order = self.order;
        if order.u32(block, block.len() - 4) as usize != block.len() {
            return Err("a block's two lengths differ");
        }
        let body = &block[8..block.len() - 4];
        match (order.u32(block, 0), body.len()) {
            (INTERFACE, _) if self.interfaces.len() == MAX_INTERFACES => Err("too many interfaces"),
            (INTERFACE, 8..) => {
                self.interfaces.push(interface(order, body));
                Ok(None)
            }
            (ENHANCED_PACKET, 20..) => self.timed(order.u32(body, 0) as usize, body).map(Some),
            (OBSOLETE_PACKET, 20..) => self.timed(order.u16(body, 0).into(), body).map(Some),
            (SIMPLE_PACKET, 4..) => {
                let &Interface { link_type, snap_length, .. } = self.interface(0)?;
                let length = (order.u32(body, 0) as usize).min(snap_length).min(body.len() - 4);
                Ok(Some(Packet { link_type, unix_ns: None, data: 4..4 + length }))
            }
            (INTERFACE | ENHANCED_PACKET | OBSOLETE_PACKET | SIMPLE_PACKET, _) => Err(TOO_SHORT),
            _ => Ok(None),
        }
    }

    fn interface(&self, index: usize) -> Result<&Interface, &'static str> {
        self.interfaces.get(index).ok_or("a packet names an interface that was not described")
    }

    fn timed(&self, interface: usize, body: &[u8]) -> Result<Packet, &'static str> {
        let interface = self.interface(interface)?;
        let [high, low, length] = [4, 8, 12].map(|at| self.order.u32(body, at));
        if length as usize > body.len() - 20 {
            return Err(TOO_SHORT);
        }
        let ticks = i128::from(high) << 32 | i128::from(low);
        let since_ns = ticks * SECOND_NS / interface.ticks_per_second;
        Ok(Packet {
            link_type: interface.link_type,
            unix_ns: Some(since_ns + i128::from(interface.offset_s) * SECOND_NS),
            data: 20..20 + length as usize,
        })
    }
}

fn interface(order: Order, body: &[u8]) -> Interface {
    const RESOLUTION: u16 = 9;
    const OFFSET: u16 = 14;
    let mut interface = Interface {
        link_type: order.u16(body, 0),
        snap_length: match order.u32(body, 4) {
            0 => usize::MAX,
            limit => limit as usize,
        },
        ticks_per_second: 1_000_000,
        offset_s: 0,
    };
    let mut options = &body[8..];
    while let Some((header, rest)) = options.split_at_checked(4) {
        let length = usize::from(order.u16(header, 2));
        match (order.u16(header, 0), rest.get(..length)) {
            (0, _) => break,
            (RESOLUTION, Some(&[power])) => {
                let base: i128 = if power & 0x80 == 0 { 10 } else { 2 };
                interface.ticks_per_second = base.saturating_pow(u32::from(power & 0x7f));
            }
            (OFFSET, Some(value)) if length == 8 => interface.offset_s = order.uint(value) as i64,
            _ => {}
        }
        options = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
    }
    interface
}
