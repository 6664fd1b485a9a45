//! UPER to JSON, in the style of the JSON Encoding Rules (ITU-T X.697).
//!
//! No type contains itself, so the tables bound the recursion and the input cannot deepen it.

mod strings;

use super::schema::{DIGITS, Members, Range, Type};
use crate::Result;
use crate::uper::{BitReader, Bounds};

/// The numbers that the tables mark with `@`, in the order met.
#[derive(Default)]
pub struct Notes(Vec<(&'static str, i64)>);

impl Notes {
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = i64> {
        self.0.iter().filter(move |note| note.0 == name).map(|note| note.1)
    }

    pub fn first(&self, name: &'static str) -> Option<i64> {
        self.all(name).next()
    }
}

/// Reads one value from `input`, leaving that at the next octet.
///
/// On success `json` gains `value`, and the result says whether the encoding was canonical.
pub fn message(
    kind: &Type,
    input: &mut BitReader,
    notes: &mut Notes,
    json: Option<&mut String>,
) -> Result<bool> {
    let Some(out) = json else {
        return Decoder::<false>::run(kind, input, notes, &mut String::new());
    };
    let start = out.len();
    out.push_str(r#","value":"#);
    Decoder::<true>::run(kind, input, notes, out).inspect_err(|_| out.truncate(start))
}

/// With `JSON` false it makes the same checks and writes nothing.
struct Decoder<'a, 'b, const JSON: bool> {
    input: BitReader<'a>,
    out: &'b mut String,
    notes: &'b mut Notes,
    /// The latest integer, index, count or short bit string.
    number: i64,
    canonical: bool,
}

impl<'a, 'b, const JSON: bool> Decoder<'a, 'b, JSON> {
    fn run(
        kind: &Type,
        input: &mut BitReader<'a>,
        notes: &'b mut Notes,
        out: &'b mut String,
    ) -> Result<bool> {
        let mut decoder = Self { input: input.clone(), out, notes, number: 0, canonical: true };
        decoder.padded(kind)?;
        *input = decoder.input;
        Ok(decoder.canonical)
    }

    fn padded(&mut self, kind: &Type) -> Result<()> {
        self.value(kind)?;
        self.canonical &= self.input.bits(self.input.remaining() % 8)? == 0;
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, text: &str) {
        if JSON {
            self.out.push_str(text);
        }
    }

    #[inline(always)]
    fn put_number(&mut self, number: i64) {
        self.number = number;
        if JSON {
            self.out.push_str(itoa::Buffer::new().format(number));
        }
    }

    /// Ends an object or array, each of whose members was followed by a comma.
    #[inline(always)]
    fn close(&mut self, bracket: &str) {
        if JSON && self.out.ends_with(',') {
            self.out.pop();
        }
        self.put(bracket);
    }

    /// Most values are plain integers, which this reads without a call.
    #[inline(always)]
    fn value(&mut self, kind: &Type) -> Result<()> {
        let Type::Integer(Range { bounds, extensible: false }) = kind else {
            return self.any_value(kind);
        };
        let number = self.input.any_integer(*bounds)?;
        self.put_number(number);
        Ok(())
    }

    fn any_value(&mut self, kind: &Type) -> Result<()> {
        match kind {
            Type::Integer(range) => self.integer(*range)?,
            Type::Boolean => {
                let set = self.input.flag()?;
                self.put(if set { "true" } else { "false" });
            }
            Type::Enumerated(names, root) => self.enumerated(names, *root)?,
            Type::Bits(range) => self.bit_string(*range)?,
            Type::Octets(range) => {
                let count = self.size(*range)?;
                self.hex(8 * count)?;
            }
            Type::Ia5(range) => self.text(Some(*range), 7, Some)?,
            Type::Digits(range) => {
                self.text(Some(*range), 4, |index| DIGITS.get(usize::from(index)).copied())?;
            }
            Type::Utf8 => self.text(None, 8, Some)?,
            Type::List(range, item) => {
                let count = self.size(*range)?;
                self.put("[");
                for _ in 0..count {
                    self.value(item)?;
                    self.put(",");
                }
                self.close("]");
                self.number = count as i64;
            }
            Type::Sequence(members) => self.sequence(members)?,
            Type::Choice(members) => self.choice(members)?,
            Type::Open(kinds) => self.open(kinds.get(self.number as usize))?,
            Type::Omitted => return self.input.fail("a part that is not decoded"),
            Type::Noted(name, kind) => {
                self.value(kind)?;
                self.notes.0.push((name, self.number));
            }
        }
        Ok(())
    }

    fn length(&mut self) -> Result<usize> {
        let start = self.input.position();
        let length = self.input.length()?;
        self.canonical &= length >= 0x80 || self.input.position() - start == 8;
        Ok(length)
    }

    fn size(&mut self, range: Range) -> Result<usize> {
        if range.extensible && self.input.flag()? {
            let length = self.length()?;
            self.canonical &= !range.contains(length as i64);
            return Ok(length);
        }
        let size = self.input.any_integer(range.bounds)?;
        self.canonical &= range.contains(size) || !range.extensible;
        Ok(size as usize)
    }

    fn integer(&mut self, range: Range) -> Result<()> {
        let extended = range.extensible && self.input.flag()?;
        let number = if extended {
            let octets = self.length()?;
            if !(1..=7).contains(&octets) {
                return self.input.fail("an integer must have 1 to 7 octets");
            }
            let spare = 64 - 8 * octets;
            let number = ((self.input.bits(8 * octets)? << spare) as i64) >> spare;
            self.canonical &= octets == super::encode::signed_octets(number);
            number
        } else {
            self.input.any_integer(range.bounds)?
        };
        self.canonical &= extended != range.contains(number);
        self.put_number(number);
        Ok(())
    }

    /// The index of a CHOICE's or ENUMERATED's extension.
    fn small_number(&mut self) -> Result<usize> {
        if !self.input.flag()? {
            return Ok(self.input.bits(6)? as usize);
        }
        if self.length()? != 1 {
            return self.input.fail("an extension's index is absurd");
        }
        let index = self.input.bits(8)? as usize;
        self.canonical &= index >= 64;
        Ok(index)
    }

    /// A value without a name is given as its position.
    fn enumerated(&mut self, names: &[&str], root: Option<usize>) -> Result<()> {
        let (index, known) = match root {
            Some(root) if self.input.flag()? => (root + self.small_number()?, names),
            _ => {
                let count = root.unwrap_or(names.len());
                let index = self.input.any_integer(Bounds(0, count as i64 - 1))? as usize;
                self.canonical &= index < count || root.is_none();
                (index, &names[..count])
            }
        };
        match known.get(index) {
            Some(name) => ["\"", name, "\""].into_iter().for_each(|part| self.put(part)),
            None => self.put_number(index as i64),
        }
        self.number = index as i64;
        Ok(())
    }

    fn sequence(&mut self, sequence: &Members) -> Result<()> {
        let flags = self.input.bits(usize::from(sequence.extensible) + sequence.optional)?;
        let mut flag = 1 << sequence.optional;
        let extended = flags & flag != 0;
        self.put("{");
        for member in &sequence.members {
            flag >>= usize::from(member.optional);
            if !member.optional || flags & flag != 0 {
                self.put(&member.key);
                self.value(&member.kind)?;
                self.canonical &= member.default != Some(self.number);
                self.put(",");
            } else if let Some(default) = member.default {
                self.put(&member.key);
                self.put_number(default);
                self.put(",");
            }
        }
        if extended {
            self.additions()?;
        }
        self.close("}");
        Ok(())
    }

    fn additions(&mut self) -> Result<()> {
        let long = self.input.flag()?;
        let count = if long { self.length()? } else { self.input.bits(6)? as usize + 1 };
        let mut present = self.input.clone();
        self.input.skip(count)?;
        let mut any = false;
        for index in 0..count {
            if present.flag()? {
                any = true;
                self.extension(index)?;
                self.put(",");
            }
        }
        self.canonical &= any && long == (count > 64);
        Ok(())
    }

    fn choice(&mut self, choice: &Members) -> Result<()> {
        self.put("{");
        if choice.extensible && self.input.flag()? {
            let index = self.small_number()?;
            self.extension(index)?;
        } else {
            let index = self.input.integer(Bounds(0, choice.members.len() as i64 - 1))?;
            let member = &choice.members[index as usize];
            self.put(&member.key);
            self.value(&member.kind)?;
        }
        self.put("}");
        Ok(())
    }

    /// A member from a later release: `"_ext_N":` and its octets.
    fn extension(&mut self, index: usize) -> Result<()> {
        self.put("\"_ext_");
        self.put_number(index as i64);
        self.put("\":");
        self.open(None)
    }

    fn open(&mut self, kind: Option<&Type>) -> Result<()> {
        let mut after = self.input.clone();
        let content = after.open_type()?;
        self.length()?;
        self.input = content;
        match kind {
            Some(kind) => self.padded(kind)?,
            None => self.hex(self.input.remaining())?,
        }
        self.canonical &= self.input.remaining() == 0;
        self.input = after;
        Ok(())
    }
}
