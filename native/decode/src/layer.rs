//! The layers at which a frame can start.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Radiotap,
    Ieee80211,
    Ethernet,
    Cooked,
    Cooked2,
    Llc,
    Wsmp,
    GeoNetworking,
    Ieee1609Dot2,
    Ts103097,
    J2735,
    Its,
}

impl Layer {
    pub const NAMED: [(&str, Self); 12] = [
        ("radiotap", Self::Radiotap),
        ("802.11", Self::Ieee80211),
        ("ethernet", Self::Ethernet),
        ("sll", Self::Cooked),
        ("sll2", Self::Cooked2),
        ("llc", Self::Llc),
        ("wsmp", Self::Wsmp),
        ("geonetworking", Self::GeoNetworking),
        ("1609.2", Self::Ieee1609Dot2),
        ("ts103097", Self::Ts103097),
        ("j2735", Self::J2735),
        ("its", Self::Its),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED.iter().find(|(_, layer)| *layer == self).map_or("", |(name, _)| name)
    }

    pub fn from_link_type(link_type: u16) -> Option<Self> {
        match link_type {
            1 => Some(Self::Ethernet),
            105 => Some(Self::Ieee80211),
            113 => Some(Self::Cooked),
            127 => Some(Self::Radiotap),
            276 => Some(Self::Cooked2),
            _ => None,
        }
    }
}
