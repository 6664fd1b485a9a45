//! A certificate of either format.
#![no_main]

use v2v_decode::Certificate;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(certificate) = Certificate::read(data) else { return };
    let again = Certificate::read(&certificate.canonical).unwrap();
    assert_eq!(again, certificate, "the canonical form says something else");
    certificate.grants(0x20, 2);
    certificate.region.map(|region| region.contains(43.0, -77.0));
});
