//! A whole file of any format, through to its rows.
#![no_main]

use v2v_decode::container::Container;
use v2v_decode::{Reader, Style};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(Some(container)) = Container::open(data) else { return };
    let mut reader = Reader::new(container, None);
    while let Ok(Some(mut row)) = reader.read() {
        assert!(row.number <= data.len() as u64, "a frame took no octets");
        row.describe(Style::Table, &mut String::new());
    }
});
