//! Strings of bits, octets and characters.

use std::fmt::Write;

use super::Decoder;
use crate::Result;
use crate::messages::schema::Range;

impl<const JSON: bool> Decoder<'_, '_, JSON> {
    pub(super) fn bit_string(&mut self, range: Range) -> Result<()> {
        let count = self.size(range)?;
        let start = self.input.clone().bits(count.min(56))? as i64;
        if range.is_fixed() {
            self.hex(count)?;
        } else {
            self.put(r#"{"value":"#);
            self.hex(count)?;
            self.put(r#","length":"#);
            self.put_number(count as i64);
            self.put("}");
        }
        self.number = start;
        Ok(())
    }

    pub(super) fn hex(&mut self, bits: usize) -> Result<()> {
        if !JSON {
            return self.input.skip(bits);
        }
        // Fails where the other branch does.
        self.input.clone().skip(bits)?;
        self.put("\"");
        for done in (0..bits).step_by(8) {
            let count = (bits - done).min(8);
            let octet = (self.input.bits(count)? << (8 - count)) as usize;
            let digits = [octet >> 4, octet & 15];
            self.out.extend(digits.map(|digit| char::from(b"0123456789abcdef"[digit])));
        }
        self.put("\"");
        Ok(())
    }

    /// All but printable ASCII is escaped, so the JSON is safe in a terminal.
    pub(super) fn text(
        &mut self,
        size: Option<Range>,
        bits: usize,
        map: fn(u8) -> Option<u8>,
    ) -> Result<()> {
        let count = match size {
            Some(range) => self.size(range)?,
            None => self.length()?,
        };
        let mut octets = Vec::new();
        for _ in 0..count {
            match map(self.input.bits(bits)? as u8) {
                Some(octet) => octets.push(octet),
                None => return self.input.fail("not a digit"),
            }
        }
        if JSON {
            self.canonical &= str::from_utf8(&octets).is_ok();
            self.put("\"");
            for unit in String::from_utf8_lossy(&octets).encode_utf16() {
                match u8::try_from(unit) {
                    Ok(plain @ b' '..=b'~') if !b"\"\\".contains(&plain) => {
                        self.out.push(plain.into());
                    }
                    _ => _ = write!(self.out, "\\u{unit:04x}"),
                }
            }
            self.put("\"");
        }
        Ok(())
    }
}
