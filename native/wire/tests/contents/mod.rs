//! What must hold of the message decoders on any input. The fuzzer checks the same.

use serde_json::Value as Json;
use v2v_wire::bsm::Bsm;
use v2v_wire::messages::{self, Summary, Unfit, Value};

type Reader = fn(&[u8], Option<&mut String>) -> v2v_wire::Result<Summary>;

/// Returns the name of each message that the input could be decoded in full as, and encoded again.
pub fn check(input: &[u8]) -> Vec<&'static str> {
    let _ = Bsm::from_geonet(input, Some(input.len() as i64));
    let us = round_trip(input, messages::j2735, messages::write_j2735);
    let etsi = round_trip(input, messages::its, |_, value| messages::write_its(value));
    us.into_iter().chain(etsi).collect()
}

fn read(reader: Reader, input: &[u8]) -> (v2v_wire::Result<Summary>, Json) {
    let mut text = String::from(r#"{"frame":1"#);
    let result = reader(input, Some(&mut text));
    assert_eq!(result, reader(input, None), "the JSON changes the outcome");
    assert!(text.bytes().all(|octet| (b' '..=b'~').contains(&octet)), "unsafe in a terminal");
    assert!(text.len() < 1000 + 400 * input.len(), "out of proportion");
    (result, serde_json::from_str(&(text + "}")).expect("valid JSON"))
}

fn round_trip(
    input: &[u8],
    reader: Reader,
    writer: fn(u16, &Value) -> Result<Vec<u8>, Unfit>,
) -> Option<&'static str> {
    let (result, json) = read(reader, input);
    let summary = result.ok()?;
    let message = &input[..summary.octets];
    let value = json.get("value")?;
    let encoded = match writer(summary.message_id, &convert(value)) {
        Ok(encoded) => encoded,
        // The decoder takes numbers and sizes beyond their range, and the encoder does not.
        Err(unfit) => {
            assert!(["outside", "longer"].iter().any(|why| unfit.reason.contains(why)), "{unfit}");
            return None;
        }
    };
    let (_, again) = read(reader, &encoded);
    assert_eq!(&again["value"], value);
    assert_eq!(again["reencodes_exactly"], true);
    if encoded == message {
        assert_eq!(json["reencodes_exactly"], true);
    } else if json["reencodes_exactly"] == true {
        // JSON loses the length of an extension bitmap, and of a bit string that was extended.
        let text = value.to_string();
        let lossy = ["\"_ext_", "\"vehicle\"", "\"events\"", "\"lights\""];
        assert!(lossy.iter().any(|key| text.contains(key)), "not exact: {text}");
    }
    Some(summary.name)
}

fn convert(json: &Json) -> Value {
    match json {
        Json::Bool(set) => Value::Boolean(*set),
        Json::String(text) => Value::Text(text.clone()),
        Json::Array(items) => Value::List(items.iter().map(convert).collect()),
        Json::Object(members) => {
            Value::Object(members.iter().map(|(key, item)| (key.clone(), convert(item))).collect())
        }
        number => Value::Integer(number.as_i64().expect("an integer")),
    }
}
