//! A frame as the first columns of a table.

use std::fmt::{self, Write};

use crate::Row;
use crate::payload::Payload;

pub const HEADING: &str = " frame time (UTC)   message     sender      lat      long  m/s";

/// Time64's zero in Unix time, less the five leap seconds that it has counted since.
const EPOCH_MS: i128 = (1_072_915_200 - 5) * 1000;
const DAY_MS: i128 = 86_400_000;

pub fn write(row: &Row, out: &mut String) {
    // Writing to a string cannot fail.
    let _ = columns(row, out);
}

fn columns(row: &Row, out: &mut String) -> fmt::Result {
    write!(out, "{:6} ", row.number)?;
    let generated_ms = || Some(i128::from(row.claim()?.generation_us?) / 1000 + EPOCH_MS);
    match row.unix_ns.map(|ns| ns / 1_000_000).or_else(generated_ms) {
        Some(unix_ms) => {
            let ms = unix_ms.rem_euclid(DAY_MS) as u32;
            let (hour, minute, second) = (ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60);
            write!(out, "{hour:02}:{minute:02}:{second:02}.{:03} ", ms % 1000)?;
        }
        None => write!(out, "{:13}", "-")?,
    }
    let kind = if row.kind().is_empty() { "-" } else { row.kind() };
    let Some(summary) = &row.summary else { return write!(out, "{kind:42}") };
    write!(out, "{kind:7} ")?;
    match (summary.sender, row.frame.payload) {
        (Some(id), Payload::J2735(_)) => write!(out, "  {id:08x}")?,
        (Some(id), _) => write!(out, "{id:10}")?,
        (None, _) => write!(out, "{:10}", "")?,
    }
    for (value, width, digits) in
        [(summary.lat_deg, 9, 4), (summary.lon_deg, 10, 4), (summary.speed_mps, 5, 1)]
    {
        match value {
            Some(value) => write!(out, " {value:width$.digits$}", width = width - 1)?,
            None => write!(out, "{:width$}", "")?,
        }
    }
    Ok(())
}
