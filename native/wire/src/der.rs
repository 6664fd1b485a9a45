//! An ECDSA signature in the form that OpenSSL verifies (RFC 3279, 2.2.3). Going through Python's
//! integers for this would be a tenth of the receive path's own cost.

/// r ‖ s as a DER SEQUENCE of two INTEGERs. None unless each has 1 to 60 octets.
pub fn signature(r_and_s: &[u8]) -> Option<Vec<u8>> {
    let size = r_and_s.len() / 2;
    if !(1..=60).contains(&size) || r_and_s.len() != 2 * size {
        return None;
    }
    let mut der = Vec::with_capacity(8 + 2 * size);
    der.extend([0x30, 0]);
    for scalar in r_and_s.chunks(size) {
        let digits = &scalar[scalar.iter().take(size - 1).take_while(|&&o| o == 0).count()..];
        let sign = usize::from(digits[0] >> 7);
        der.extend([0x02, (sign + digits.len()) as u8]);
        der.extend([0].iter().take(sign).chain(digits));
    }
    der[1] = der.len() as u8 - 2;
    Some(der)
}
