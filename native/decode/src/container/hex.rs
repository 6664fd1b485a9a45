//! Text with one frame on each line, in hex.

use std::io::Read;

use v2v_wire::Error;

use super::{MAX_PACKET, Next, Record, Start, Window};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
/// Room for the largest packet written as `0x00, `.
const MAX_LINE: usize = 6 * MAX_PACKET;
/// No frame is shorter, but words such as "face" and "2024" are.
const SHORTEST_FRAME: usize = 4;

/// Whether the text has a frame's worth of hex on some line.
pub fn recognise(head: &[u8]) -> bool {
    let text = &head[..head.iter().position(|&c| c < b'\t').unwrap_or(head.len())];
    let mut found = Vec::new();
    text.split(ends_line).any(|line| {
        // A line that breaks off after much hex is a damaged frame.
        let shortest = SHORTEST_FRAME * if octets(line, &mut found).is_ok() { 1 } else { 4 };
        found.len() >= shortest
    })
}

fn ends_line(character: &u8) -> bool {
    matches!(character, b'\n' | b'\r')
}

/// Replace `out` with a line's octets. There are none in a blank line or a comment.
pub fn octets(line: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
    let digit = |character: &u8| char::from(*character).to_digit(16).map(|value| value as u8);
    let fail = |offset, reason| Err(Error { layer: "hex", offset, reason });
    out.clear();
    let mut rest = line;
    loop {
        rest = match rest {
            [] | [b'#', ..] | [b'/', b'/', ..] => return Ok(()),
            [b'0' | b'\\', b'x' | b'X', rest @ ..] => rest,
            [first, tail @ ..] if first.is_ascii_hexdigit() => {
                let Some((high, low)) = digit(first).zip(tail.first().and_then(digit)) else {
                    return fail(out.len(), "an octet needs two hex digits");
                };
                out.push(high << 4 | low);
                &tail[1..]
            }
            // 0x1a is the end-of-file mark of DOS tools.
            [b' ' | b'\t' | b':' | b'-' | b',' | b';' | b'"' | b'\'' | 0x1a, rest @ ..] => rest,
            _ => match [BYTE_ORDER_MARK, NO_BREAK_SPACE].iter().find_map(|s| rest.strip_prefix(*s))
            {
                Some(rest) => rest,
                None => return fail(out.len(), "not a hex digit"),
            },
        };
    }
}

#[derive(Default)]
pub struct Lines {
    number: u64,
    octets: Vec<u8>,
}

impl Lines {
    pub fn read<'a>(&'a mut self, window: &mut Window<impl Read>) -> Next<'a> {
        while !window.at_end()? {
            let ahead = window.peek(MAX_LINE);
            let length = match ahead.iter().position(ends_line) {
                Some(end) => end + if ahead[end..].starts_with(b"\r\n") { 2 } else { 1 },
                None if ahead.len() < MAX_LINE => ahead.len(),
                None => return Err(window.damage("a line is longer than any frame")),
            };
            self.number += 1;
            let start = match octets(window.take(length).trim_ascii_end(), &mut self.octets) {
                Ok(()) if self.octets.is_empty() => continue,
                Ok(()) => Start::Unknown,
                Err(error) => Start::Unreadable(error),
            };
            let line = Some(self.number);
            return Ok(Some(Record { start, unix_ns: None, line, data: &self.octets }));
        }
        Ok(None)
    }
}
