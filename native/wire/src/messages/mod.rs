//! What a message says: SAE J2735 `MessageFrame`s and ETSI facilities PDUs.

mod awareness;
mod decode;
mod encode;
mod names;
mod schema;

use std::fmt::Write;

use crate::bsm::{self, Core};
use crate::uper::{BitReader, BitWriter};
use crate::{Result, units};
use decode::Notes;
pub use encode::{Unfit, Value};

const MAP: u16 = 18;
const DENM: u16 = 1;
const CAM: u16 = 2;
const IVIM: u16 = 6;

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
///
/// After an error the object is still valid, and keeps the header and a BSM's core data.
pub fn j2735(frame: &[u8], mut json: Option<&mut String>) -> Result<Summary> {
    let mut input = BitReader::new("J2735", frame);
    let (extended, message_id) = (input.flag()?, input.bits(15)? as u16);
    let name = names::j2735(message_id);
    if let Some(json) = &mut json {
        let _ = write!(json, r#","message_id":{message_id},"message":"{name}""#);
    }
    let mut body = input.open_type()?;
    let minimal_length = (body.position() == 24) == (body.remaining() < 8 * 0x80);
    input.skip_extensions(extended)?;
    let octets = input.position().div_ceil(8);
    let mut summary = Summary { name, message_id, octets, ..Summary::default() };
    let Some(kind) = schema::j2735(message_id) else { return Ok(summary) };

    if message_id == bsm::MESSAGE_ID {
        core_data(body.clone(), &mut summary, json.as_deref_mut())?;
    }
    let mut notes = Notes::default();
    let canonical = decode::message(kind, &mut body, &mut notes, json.as_deref_mut())?;
    if message_id == MAP {
        summary.lat_deg = notes.first("lat").and_then(|raw| units::LAT_DEG.read(raw));
        summary.lon_deg = notes.first("long").and_then(|raw| units::LON_DEG.read(raw));
    }
    if let Some(json) = json {
        if message_id == bsm::MESSAGE_ID {
            part2(&notes, json);
        }
        exactness(canonical && minimal_length && !extended && body.remaining() == 0, json);
    }
    Ok(summary)
}

fn core_data(mut body: BitReader, summary: &mut Summary, json: Option<&mut String>) -> Result<()> {
    body.skip(3)?; // the extension bit, and whether Part II and regional content follow
    let core = Core::read(&mut body)?;
    summary.sender = Some(core.id as u32);
    summary.lat_deg = units::LAT_DEG.read(core.lat);
    summary.lon_deg = units::LON_DEG.read(core.long);
    summary.speed_mps = units::SPEED_MPS.read(core.speed);
    summary.heading_deg = units::HEADING_DEG.read(core.heading);
    if let Some(json) = json {
        let _ = write!(json, r#","bsm":{{"id":"{:08x}""#, core.id);
        for (name, number) in core.named().into_iter().filter(|(name, _)| *name != "id") {
            member(name, number, json);
        }
        json.push('}');
    }
    Ok(())
}

fn part2(notes: &Notes, json: &mut String) {
    json.push_str(r#","part2_ids":["#);
    for (index, id) in notes.all("part").enumerate() {
        json.extend([if index == 0 { "" } else { "," }, itoa::Buffer::new().format(id)]);
    }
    json.push(']');
    if let Some(points) = notes.first("points") {
        member("path_points", points, json);
    }
}

#[inline]
fn member(name: &str, number: i64, json: &mut String) {
    json.push_str(",\"");
    json.push_str(name);
    json.push_str("\":");
    json.push_str(itoa::Buffer::new().format(number));
}

fn exactness(exact: bool, json: &mut String) {
    json.extend([r#","reencodes_exactly":"#, if exact { "true" } else { "false" }]);
}

/// Reads an ETSI facilities PDU, and appends comma-led members to an open JSON object.
///
/// After an error the object is still valid, and keeps the header and what was read of `cam` or
/// `denm`. A PDU that is only named has no length of its own, so it takes the whole input.
pub fn its(pdu: &[u8], json: Option<&mut String>) -> Result<Summary> {
    read_its(pdu, &mut Notes::default(), json)
}

fn read_its(pdu: &[u8], notes: &mut Notes, mut json: Option<&mut String>) -> Result<Summary> {
    let mut input = BitReader::new("ITS", pdu);
    let mut header = input.clone();
    let (version, message_id) = (header.bits(8)? as u8, header.bits(8)? as u16);
    let (station, name) = (header.bits(32)? as u32, names::its(message_id));
    if let Some(json) = &mut json {
        let _ = write!(json, r#","its_protocol_version":{version},"message_id":{message_id}"#);
        let _ = write!(json, r#","message":"{name}","station_id":{station}"#);
    }
    let named = Summary {
        name,
        message_id,
        octets: pdu.len(),
        sender: Some(station),
        ..Summary::default()
    };
    let Some(kind) = schema::its(version, message_id).filter(|_| message_id != IVIM) else {
        return Ok(named);
    };
    let canonical = decode::message(kind, &mut input, notes, json.as_deref_mut());
    if let Some(json) = json {
        match message_id {
            CAM => brief(
                "cam",
                &["generationDeltaTime", "lat", "long", "speed", "heading"],
                notes,
                json,
            ),
            DENM => brief("denm", &["lat", "long", "causeCode", "subCauseCode"], notes, json),
            _ => {}
        }
        canonical.iter().for_each(|&canonical| exactness(canonical, json));
    }
    canonical?;
    Ok(awareness::with_motion(Summary { octets: input.position() / 8, ..named }, notes))
}

fn brief(key: &str, names: &[&'static str], notes: &Notes, json: &mut String) {
    let mut found = names.iter().filter_map(|&name| Some((name, notes.first(name)?)));
    if let Some((name, number)) = found.next() {
        let _ = write!(json, r#","{key}":{{"{name}":{number}"#);
        found.for_each(|(name, number)| member(name, number, json));
        json.push('}');
    }
}

/// The `MessageFrame` for which `j2735` gives this id and `value`.
pub fn write_j2735(message_id: u16, value: &Value) -> encode::Result<Vec<u8>> {
    let Some(kind) = schema::j2735(message_id) else {
        return encode::unfit(format!("J2735 message {message_id} cannot be encoded"));
    };
    let mut frame = BitWriter::default();
    frame.bits(message_id.into(), 16);
    frame.open_type(&encode::message(kind, value)?);
    Ok(frame.octets)
}

/// The PDU for which `its` gives this `value`.
pub fn write_its(value: &Value) -> encode::Result<Vec<u8>> {
    let field = |name| match value.get("header")?.get(name)? {
        Value::Integer(number) => u8::try_from(*number).ok(),
        _ => None,
    };
    let kind = || schema::its(field("protocolVersion")?, field("messageID")?.into());
    match kind() {
        Some(kind) => encode::message(kind, value),
        None => encode::unfit("the header names no protocolVersion and messageID that we encode"),
    }
}
