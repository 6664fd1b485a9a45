//! Finding the layer at which a hex line starts.

use v2v_wire::link::{GEONETWORKING, WSMP};

use crate::payload::{Payload, resembles_its, resembles_j2735};
use crate::{Frame, Layer};

/// Layers that prove more by parsing come first. Nearly anything is a valid bare ITS PDU.
const ORDER: [Layer; 10] = [
    Layer::Radiotap,
    Layer::Ieee80211,
    Layer::Ethernet,
    Layer::Llc,
    Layer::Ieee1609Dot2,
    Layer::GeoNetworking,
    Layer::Ts103097,
    Layer::Wsmp,
    Layer::J2735,
    Layer::Its,
];
/// An FCS, or the padding of a short Ethernet frame. More suggests that the layer is a wrong guess.
const USUAL_TRAILING_OCTETS: usize = 8;

/// How well a line reads from some layer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It breaks after this many octets.
    Broken(usize),
    /// It parses, as random octets might.
    Possible,
    /// Its envelope parses, whatever is inside.
    Good,
}

/// `previous`, the layer of the last line that read well, settles what is otherwise in doubt.
pub fn detect(data: &[u8], previous: &mut Option<Layer>) -> Option<Layer> {
    let mut best: Option<((Fit, bool), Layer)> = None;
    for layer in ORDER.into_iter().filter(|&layer| could_start(layer, data)) {
        let fit = fit(layer, data);
        if fit == Fit::Good {
            *previous = Some(layer);
            return Some(layer);
        }
        let familiar = *previous == Some(layer);
        let rank = (if familiar { fit.max(Fit::Possible) } else { fit }, familiar);
        if best.is_none_or(|(best, _)| rank > best) {
            best = Some((rank, layer));
        }
    }
    best.map(|(_, layer)| layer).or(*previous)
}

fn could_start(layer: Layer, data: &[u8]) -> bool {
    const IP_ARP_AND_VLAN: [u16; 5] = [0x0800, 0x86dd, 0x0806, 0x8100, 0x88a8];
    let word = |at: usize| data.get(at..at + 2).map(|two| u16::from_be_bytes([two[0], two[1]]));
    let v2x = |at| matches!(word(at), Some(WSMP | GEONETWORKING));
    match layer {
        Layer::Radiotap => matches!(data, [0, 0, _, 0..4, ..]),
        Layer::Ieee80211 => matches!(data, [0x08 | 0x88 | 0x80, ..]),
        Layer::Ethernet => {
            v2x(12) || v2x(20) || word(12).is_some_and(|word| IP_ARP_AND_VLAN.contains(&word))
        }
        Layer::Llc => v2x(0) || data.starts_with(&[0xaa, 0xaa, 3]),
        Layer::Ieee1609Dot2 => matches!(data, [3, 0x80..=0xbf, ..]),
        Layer::GeoNetworking => matches!(data, [0x01 | 0x02, 0, ..] | [0x11 | 0x12, ..]),
        Layer::Ts103097 => matches!(data, [2, ..]),
        Layer::Wsmp => match data {
            // After the PSID: power, channel, rate or the message. Other octets suggest an ITS PDU.
            [2, psid, rest @ ..] => {
                matches!(rest.get(psid.leading_ones() as usize), Some(4 | 15 | 16 | 0x80..=0x82))
            }
            _ => matches!(data, [0x0b, ..] | [3, 0 | 1, ..]),
        },
        Layer::J2735 => resembles_j2735(data),
        Layer::Its => resembles_its(data),
        Layer::Cooked | Layer::Cooked2 => false,
    }
}

fn fit(layer: Layer, data: &[u8]) -> Fit {
    let mut frame = Frame::read(layer, data);
    if matches!(layer, Layer::J2735 | Layer::Its) {
        frame.read_message(None);
    }
    let signed = frame.claim(None).is_some();
    let tidy = frame.trailing_octets.unwrap_or(0) <= USUAL_TRAILING_OCTETS;
    match (frame.error, frame.payload) {
        _ if signed => Fit::Good,
        (Some(error), _) => Fit::Broken(error.offset),
        (None, Payload::None) => Fit::Possible,
        _ if frame.link.ethertype.is_some() => Fit::Good,
        (None, Payload::Named("data")) => Fit::Possible,
        _ if tidy => Fit::Good,
        _ => Fit::Possible,
    }
}
