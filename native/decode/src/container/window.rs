//! Looking ahead in a stream, without holding more of it than was asked for.

use std::io::Read;

use super::Damage;

const CHUNK: usize = 1 << 16;

pub struct Window<R> {
    input: R,
    buffer: Vec<u8>,
    start: usize,
    /// The position in the file of `buffer[start]`.
    offset: u64,
    ended: bool,
    /// Kept until what came before it has been used.
    failure: Option<String>,
}

impl<R: Read> Window<R> {
    pub fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), start: 0, offset: 0, ended: false, failure: None }
    }

    /// The next `count` octets, or all that are left.
    pub fn peek(&mut self, count: usize) -> &[u8] {
        if self.buffer.len() - self.start < count && !self.ended {
            self.buffer.drain(..self.start);
            self.start = 0;
            // Reading well ahead keeps the move above rare.
            let wanted = count - self.buffer.len() + count.max(CHUNK);
            match self.input.by_ref().take(wanted as u64).read_to_end(&mut self.buffer) {
                Ok(got) => self.ended = got < wanted,
                Err(error) => (self.ended, self.failure) = (true, Some(error.to_string())),
            }
        }
        let held = &self.buffer[self.start..];
        &held[..count.min(held.len())]
    }

    /// The next `count` octets, which the file must have.
    pub fn need(&mut self, count: usize) -> Result<&[u8], Damage> {
        if self.peek(count).len() < count {
            return Err(self.cut_short());
        }
        Ok(self.peek(count))
    }

    /// Move past `count` octets, or all that are left, and give them.
    pub fn take(&mut self, count: usize) -> &[u8] {
        let count = self.peek(count).len();
        self.start += count;
        self.offset += count as u64;
        &self.buffer[self.start - count..self.start]
    }

    pub fn at_end(&mut self) -> Result<bool, Damage> {
        if self.peek(1).is_empty() { self.failure().map_or(Ok(true), Err) } else { Ok(false) }
    }

    pub fn failure(&self) -> Option<Damage> {
        self.failure.as_deref().map(|reason| self.damage(reason))
    }

    pub fn cut_short(&self) -> Damage {
        self.failure().unwrap_or_else(|| self.damage("the file is truncated"))
    }

    pub fn damage(&self, reason: &str) -> Damage {
        Damage { offset: self.offset, reason: reason.into() }
    }
}
