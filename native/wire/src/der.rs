//! An ECDSA signature in the form that OpenSSL verifies. Going through Python's integers for this
//! would be a tenth of the receive path's own cost.

/// From r ‖ s, 32 octets each, to DER's SEQUENCE of two INTEGERs (RFC 3279, 2.2.3).
pub fn signature(r_and_s: &[u8; 64]) -> Vec<u8> {
    let mut out = Vec::with_capacity(72);
    out.extend([0x30, 0]);
    for scalar in r_and_s.chunks(32) {
        let digits = &scalar[scalar.iter().position(|&octet| octet != 0).unwrap_or(31)..];
        let sign: &[u8] = if digits[0] < 0x80 { &[] } else { &[0] };
        out.extend([0x02, (sign.len() + digits.len()) as u8]);
        out.extend(sign);
        out.extend(digits);
    }
    out[1] = (out.len() - 2) as u8;
    out
}
