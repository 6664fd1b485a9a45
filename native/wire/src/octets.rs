//! A bounds-checked cursor over octets.

use crate::{Error, Result};

pub(crate) struct Octets<'a> {
    data: &'a [u8],
    pub position: usize,
    pub layer: &'static str,
}

impl<'a> Octets<'a> {
    pub fn new(layer: &'static str, data: &'a [u8]) -> Self {
        Self { data, position: 0, layer }
    }

    pub fn fail<T>(&self, reason: &'static str) -> Result<T> {
        Err(Error { layer: self.layer, offset: self.position, reason })
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.data[self.position..]
    }

    /// What has been read since `start`.
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.data[start..self.position]
    }

    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let Some(taken) = self.rest().get(..count) else {
            return self.fail("cut short");
        };
        self.position += count;
        Ok(taken)
    }

    pub fn skip(&mut self, count: usize) -> Result<()> {
        self.take(count).map(drop)
    }

    pub fn octet(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    /// A big-endian integer of `count` octets.
    pub fn uint(&mut self, count: usize) -> Result<u64> {
        if !(1..=8).contains(&count) {
            return self.fail("an integer must have 1 to 8 octets");
        }
        Ok(self.take(count)?.iter().fold(0, |value, &octet| value << 8 | u64::from(octet)))
    }

    pub fn end(&self) -> Result<()> {
        if self.rest().is_empty() { Ok(()) } else { self.fail("octets left over") }
    }
}
