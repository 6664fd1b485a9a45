//! J2735 and ETSI messages: decoding gives valid JSON, which encodes to the same value.
#![no_main]

#[path = "../../../wire/tests/contents/mod.rs"]
mod contents;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    contents::check(input);
});
