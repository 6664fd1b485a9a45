//! One frame, after an octet that chooses its first layer.
#![no_main]

use v2v_decode::container::Start;
use v2v_decode::{Certificate, Frame, Layer, Row, Style};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&choice, data)) = data.split_first() else { return };
    let (_, layer) = Layer::NAMED[usize::from(choice) % Layer::NAMED.len()];
    let (start, frame) = (Start::Layer(layer), Frame::read(layer, data));
    let mut row = Row { number: 1, unix_ns: None, line: None, start, frame, summary: None };
    let mut text = String::new();
    row.describe(Style::Json, &mut text);
    text.push('}');
    serde_json::from_str::<serde_json::Value>(&text).expect(&text);
    row.describe(Style::Table, &mut text);
    // The caller reads these again, and expects no error.
    for canonical in row.frame.certificates() {
        assert_eq!(Certificate::read(canonical).unwrap().canonical, canonical);
    }
});
