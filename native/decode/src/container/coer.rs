//! `Ieee1609Dot2Data`, back to back. Only their own structure says where each one ends.

use std::io::Read;

use v2v_wire::spdu;

use super::{Next, Record, Start, Window};
use crate::Layer;

/// More than the longest WSM, or a post-quantum signature with its chain.
const MAX_SPDU: usize = 1 << 16;
const CUT_SHORT: &str = "cut short";

pub fn recognise(head: &[u8]) -> bool {
    let signed_within = || (0..head.len().min(4096)).any(|at| starts_signed(&head[at..]));
    matches!(head, [3, 0x80..=0x86, ..]) || signed_within()
}

pub fn read<'a>(window: &'a mut Window<impl Read>) -> Next<'a> {
    if window.at_end()? {
        return Ok(None);
    }
    let ahead = window.peek(2 * MAX_SPDU);
    let length = match spdu::length(ahead) {
        Ok(length) => length,
        // The damaged stretch becomes one frame, so that reading goes on after it.
        Err(error) => match (1..ahead.len().min(MAX_SPDU)).find(|&at| resumes(ahead, at)) {
            Some(next) => next,
            None if error.reason == CUT_SHORT && ahead.len() < MAX_SPDU => {
                return Err(window.cut_short());
            }
            None => MAX_SPDU,
        },
    };
    let start = Start::Layer(Layer::Ieee1609Dot2);
    Ok(Some(Record { start, unix_ns: None, line: None, data: window.take(length) }))
}

fn starts_signed(data: &[u8]) -> bool {
    data.starts_with(&[3, 0x81]) && spdu::length(data).is_ok()
}

/// Unsecured data also lies inside every signed message, after the preamble of its payload.
fn resumes(ahead: &[u8], at: usize) -> bool {
    let (before, data) = ahead.split_at(at);
    let followed = |length| matches!(data[length..], [] | [3, 0x80..=0x82, ..]);
    let unsecured = data.starts_with(&[3, 0x80]) && !matches!(before, [.., 0x81, _, 0x40]);
    starts_signed(data) || unsecured && spdu::length(data).is_ok_and(followed)
}
