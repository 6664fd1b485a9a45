//! A message or certificate of TS 103 097 v1.2.1.
#![no_main]

use v2v_wire::ts103097::{Certificate, read, read_certificate};

fn check(certificate: &Certificate) {
    assert!(certificate.octets.starts_with(certificate.signature.covers));
    let again = read_certificate(&certificate.canonical).expect("a canonical form is readable");
    assert_eq!(again.canonical, certificate.canonical);
    assert_eq!(again.signature, certificate.signature);
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    read_certificate(data).iter().for_each(check);
    if let Ok(message) = read(data) {
        message.certificates.iter().for_each(check);
        assert!(data[message.payload_offset..].starts_with(message.payload));
        assert!(message.signature.iter().all(|signature| data.starts_with(signature.covers)));
        assert_eq!(read(&data[..message.length]).as_ref(), Ok(&message));
        assert!(read(&data[..message.length - 1]).is_err());
    }
});
