//! The files that hold frames: pcap, pcapng, hex lines and back-to-back COER.

mod coer;
mod hex;
mod pcap;
mod pcapng;
mod window;

use std::io::Read;

use crate::Layer;
use window::Window;

pub use hex::octets as hex_octets;

/// libpcap's own limit. A greater length is damage, and is never allocated.
const MAX_PACKET: usize = 262_144;

/// Where a frame's first layer is known from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    LinkType(u16),
    Layer(Layer),
    /// A hex line, which may start at any layer.
    Unknown,
    /// A line that is not hex.
    Unreadable(v2v_wire::Error),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    pub start: Start,
    pub unix_ns: Option<i128>,
    pub line: Option<u64>,
    pub data: &'a [u8],
}

/// Why a file could not be read to its end.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Damage {
    /// Octets from the start of the file.
    pub offset: u64,
    pub reason: String,
}

type Next<'a> = Result<Option<Record<'a>>, Damage>;

enum Format {
    Pcap(pcap::Pcap),
    Pcapng(pcapng::Pcapng),
    Hex(hex::Lines),
    Coer,
}

pub struct Container<R> {
    window: Window<R>,
    format: Format,
}

impl<R: Read> Container<R> {
    /// The format is told by the content. Gives None if it is none of ours.
    pub fn open(input: R) -> Result<Option<Self>, Damage> {
        let mut window = Window::new(input);
        let head = window.peek(MAX_PACKET);
        let format = if let Some(pcap) = pcap::Pcap::recognise(head) {
            Format::Pcap(pcap)
        } else if head.starts_with(&pcapng::SECTION.to_le_bytes()) {
            Format::Pcapng(pcapng::Pcapng::default())
        } else if hex::recognise(head) {
            Format::Hex(hex::Lines::default())
        } else if coer::recognise(head) {
            Format::Coer
        } else {
            return window.failure().map_or(Ok(None), Err);
        };
        Ok(Some(Self { window, format }))
    }

    pub fn format(&self) -> &'static str {
        match self.format {
            Format::Pcap(_) => "pcap",
            Format::Pcapng(_) => "pcapng",
            Format::Hex(_) => "hex",
            Format::Coer => "coer",
        }
    }

    pub fn read(&mut self) -> Next<'_> {
        let window = &mut self.window;
        match &mut self.format {
            Format::Pcap(pcap) => pcap.read(window),
            Format::Pcapng(pcapng) => pcapng.read(window),
            Format::Hex(lines) => lines.read(window),
            Format::Coer => coer::read(window),
        }
    }
}

/// The byte order of a capture's own fields. Offsets are the caller's to check.
#[derive(Debug, Clone, Copy, Default)]
struct Order {
    big: bool,
}

impl Order {
    fn uint(self, octets: &[u8]) -> u64 {
        let push = |value: u64, octet: &u8| value << 8 | u64::from(*octet);
        if self.big { octets.iter().fold(0, push) } else { octets.iter().rev().fold(0, push) }
    }

    fn u16(self, data: &[u8], at: usize) -> u16 {
        self.uint(&data[at..at + 2]) as u16
    }

    fn u32(self, data: &[u8], at: usize) -> u32 {
        self.uint(&data[at..at + 4]) as u32
    }
}
