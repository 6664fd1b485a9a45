//! What a message says: SAE J2735 `MessageFrame`s and ETSI facilities PDUs.

mod names;

use std::fmt::Write;

use crate::bsm::Bsm;
use crate::octets::Octets;
use crate::uper::BitReader;
use crate::{Result, units};

/// A message in brief. A field is `None` where the message has none, or says "unavailable".
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    pub name: &'static str,
    pub message_id: u16,
    /// How much of the input the message took.
    pub octets: usize,
    /// A BSM's temporary id, or an ETSI station id.
    pub sender: Option<u32>,
    pub lat_deg: Option<f64>,
    pub lon_deg: Option<f64>,
    pub speed_mps: Option<f64>,
    pub heading_deg: Option<f64>,
}

/// Reads a `MessageFrame`, and appends comma-led members to an open JSON object.
pub fn j2735(frame: &[u8], mut json: Option<&mut String>) -> Result<Summary> {
    let mut input = BitReader::new(frame);
    input.skip(1)?;
    let message_id = input.bits(15)? as u16;
    let name = names::j2735(message_id);
    if let Some(json) = &mut json {
        let _ = write!(json, r#","message_id":{message_id},"message":"{name}""#);
    }
    let length = input.open_type()?.remaining_octets()?.len();
    let octets = length + if length < 128 { 3 } else { 4 };
    let mut summary = Summary { name, message_id, octets, ..Summary::default() };
    if message_id == 20 {
        let bsm = Bsm::read(frame)?;
        summary.sender = Some(bsm.core.id as u32);
        summary.lat_deg = units::LAT_DEG.read(bsm.core.lat);
        summary.lon_deg = units::LON_DEG.read(bsm.core.long);
        summary.speed_mps = units::SPEED_MPS.read(bsm.core.speed);
        summary.heading_deg = units::HEADING_DEG.read(bsm.core.heading);
        if let Some(json) = json {
            let _ = write!(json, r#","bsm":{{"id":"{:08x}""#, bsm.core.id);
            for (name, value) in bsm.core.named().into_iter().filter(|(name, _)| *name != "id") {
                let _ = write!(json, r#","{name}":{value}"#);
            }
            let ids: Vec<u8> = bsm.part2.iter().map(|part| part.id()).collect();
            let _ = write!(json, r#"}},"part2_ids":{ids:?}"#);
            if let Some(safety) = bsm.safety() {
                let _ = write!(json, r#","path_points":{}"#, safety.path.len());
            }
        }
    }
    Ok(summary)
}

/// Reads an ETSI facilities PDU, and appends comma-led members to an open JSON object.
pub fn its(pdu: &[u8], json: Option<&mut String>) -> Result<Summary> {
    let mut input = Octets::new("ITS", pdu);
    let (version, message_id) = (input.octet()?, u16::from(input.octet()?));
    let (station, name) = (input.uint(4)? as u32, names::its(message_id));
    if let Some(json) = json {
        let _ = write!(json, r#","its_protocol_version":{version},"message_id":{message_id}"#);
        let _ = write!(json, r#","message":"{name}","station_id":{station}"#);
    }
    Ok(Summary { name, message_id, octets: pdu.len(), sender: Some(station), ..Summary::default() })
}
