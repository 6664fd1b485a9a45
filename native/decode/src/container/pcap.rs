//! libpcap's format, in either byte order.

use std::io::Read;

use super::{MAX_PACKET, Next, Order, Record, Start, Window};

const FILE_HEADER: usize = 24;
const RECORD_HEADER: usize = 16;

pub struct Pcap {
    order: Order,
    tick_ns: i128,
    link_type: Option<u16>,
}

impl Pcap {
    pub fn recognise(head: &[u8]) -> Option<Self> {
        let order = Order { big: head.first() == Some(&0xa1) };
        let tick_ns = match order.uint(head.get(..4)?) {
            0xa1b2_c3d4 => 1000,
            0xa1b2_3c4d => 1,
            _ => return None,
        };
        Some(Self { order, tick_ns, link_type: None })
    }

    pub fn read<'a>(&mut self, window: &'a mut Window<impl Read>) -> Next<'a> {
        let order = self.order;
        let link_type = match self.link_type {
            Some(known) => known,
            None => {
                window.need(FILE_HEADER)?;
                // The upper half only describes an FCS.
                *self.link_type.insert(order.u32(window.take(FILE_HEADER), 20) as u16)
            }
        };
        if window.at_end()? {
            return Ok(None);
        }
        let header = window.need(RECORD_HEADER)?;
        let [seconds, ticks, length] = [0, 4, 8].map(|at| order.u32(header, at));
        if length as usize > MAX_PACKET {
            return Err(window.damage("a packet has an impossible length"));
        }
        let whole = window.need(RECORD_HEADER + length as usize)?.len();
        Ok(Some(Record {
            start: Start::LinkType(link_type),
            unix_ns: Some(i128::from(seconds) * 1_000_000_000 + i128::from(ticks) * self.tick_ns),
            line: None,
            data: &window.take(whole)[RECORD_HEADER..],
        }))
    }
}
