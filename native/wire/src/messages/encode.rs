//! Values shaped like the decoder's JSON, to UPER.

use super::schema::{DIGITS, Members, Range, Type};
use crate::uper::{BitWriter, Bounds};

/// What JSON can hold, less fractions and null.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    Boolean(bool),
    Integer(i64),
    Text(String),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
}

impl Value {
    pub fn get(&self, name: &str) -> Option<&Self> {
        let Self::Object(members) = self else { return None };
        members.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

/// Why a value cannot be encoded, and where in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unfit {
    pub path: String,
    pub reason: String,
}

impl std::fmt::Display for Unfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "value{}: {}", self.path, self.reason)
    }
}

impl std::error::Error for Unfit {}

pub type Result<T> = std::result::Result<T, Unfit>;

pub fn unfit<T>(reason: impl Into<String>) -> Result<T> {
    Err(Unfit { path: String::new(), reason: reason.into() })
}

fn within(step: impl std::fmt::Display) -> impl FnOnce(Unfit) -> Unfit {
    move |inner| Unfit { path: format!(".{step}{}", inner.path), ..inner }
}

/// The fewest octets that hold a number in two's complement.
pub fn signed_octets(number: i64) -> usize {
    (64 - (number ^ (number >> 63)).leading_zeros() as usize) / 8 + 1
}

pub fn message(kind: &Type, value: &Value) -> Result<Vec<u8>> {
    let mut encoder = Encoder::default();
    encoder.value(kind, value)?;
    if encoder.out.octets.len() > MAX_LENGTH {
        return unfit("longer than any frame");
    }
    Ok(encoder.out.octets)
}

const MAX_LENGTH: usize = 16_383;

#[derive(Default)]
struct Encoder {
    out: BitWriter,
    /// The latest integer, which selects an open type.
    number: i64,
}

impl Encoder {
    fn value(&mut self, kind: &Type, value: &Value) -> Result<()> {
        match (kind, value) {
            (Type::Integer(range), &Value::Integer(number)) => self.integer(*range, number)?,
            (Type::Boolean, &Value::Boolean(set)) => self.out.flags([set]),
            (Type::Enumerated(names, root), _) => self.enumerated(names, *root, value)?,
            (Type::Bits(range), _) => self.bit_string(*range, value)?,
            (Type::Octets(range), _) => self.string(*range, &octets(value)?, 8)?,
            (Type::Ia5(range), Value::Text(text)) if text.is_ascii() => {
                self.string(*range, text.as_bytes(), 7)?;
            }
            (Type::Digits(range), Value::Text(text)) => {
                let index = |c| DIGITS.iter().position(|&digit| digit == c).map(|i| i as u8);
                match text.bytes().map(index).collect::<Option<Vec<u8>>>() {
                    Some(indices) => self.string(*range, &indices, 4)?,
                    None => return unfit("expected digits and spaces"),
                }
            }
            (Type::Utf8, Value::Text(text)) => self.out.open_type(text.as_bytes()),
            (Type::List(range, kind), Value::List(items)) => {
                self.size(*range, items.len())?;
                for (index, item) in items.iter().enumerate() {
                    self.value(kind, item).map_err(within(index))?;
                }
            }
            (Type::Sequence(members), Value::Object(given)) => self.sequence(members, given)?,
            (Type::Choice(members), Value::Object(given)) => self.choice(members, given)?,
            (Type::Open(kinds), _) => match kinds.get(self.number as usize) {
                Some(kind) => self.out.open_type(&message(kind, value)?),
                None => self.out.open_type(&octets(value)?),
            },
            (Type::Noted(_, kind), _) => self.value(kind, value)?,
            (Type::Omitted, _) => return unfit("this part cannot be encoded"),
            (Type::Integer(_), _) => return unfit("expected an integer"),
            (Type::Boolean, _) => return unfit("expected true or false"),
            (Type::Ia5(_), _) => return unfit("expected ASCII text"),
            (Type::Digits(_) | Type::Utf8, _) => return unfit("expected text"),
            (Type::List(..), _) => return unfit("expected a list"),
            (Type::Sequence(_) | Type::Choice(_), _) => return unfit("expected an object"),
        }
        Ok(())
    }

    /// Returns false if the number is outside an extensible range, and so still to be written.
    fn in_root(&mut self, range: Range, number: i64, what: &str) -> Result<bool> {
        let inside = range.contains(number);
        if range.extensible {
            self.out.flags([!inside]);
        } else if !inside {
            let Bounds(min, max) = range.bounds;
            return unfit(format!("{what}{number} is outside {min}..{max}"));
        }
        if inside {
            self.out.integer(number, range.bounds);
        }
        Ok(inside)
    }

    fn integer(&mut self, range: Range, number: i64) -> Result<()> {
        self.number = number;
        if !self.in_root(range, number, "")? {
            match signed_octets(number) {
                8.. => return unfit("an integer must fit 7 octets"),
                count => self.out.open_type(&number.to_be_bytes()[8 - count..]),
            }
        }
        Ok(())
    }

    fn size(&mut self, range: Range, count: usize) -> Result<()> {
        if count > MAX_LENGTH {
            return unfit("longer than any frame");
        }
        if !self.in_root(range, count as i64, "a size of ")? {
            self.out.length(count);
        }
        Ok(())
    }

    fn string(&mut self, range: Range, units: &[u8], bits: usize) -> Result<()> {
        self.size(range, units.len())?;
        units.iter().for_each(|&unit| self.out.bits(unit.into(), bits));
        Ok(())
    }

    /// Writes the extension bit, and the index of a root value or an extension.
    fn index(&mut self, index: usize, root: usize, extensible: bool) -> Result<()> {
        let range = Range { bounds: Bounds(0, root as i64 - 1), extensible };
        if !self.in_root(range, index as i64, "")? {
            match index - root {
                small @ 0..64 => self.out.bits(small as u64, 7),
                large @ 64..256 => self.out.bits(0x1_0100 | large as u64, 17),
                _ => return unfit("an extension's index is absurd"),
            }
        }
        Ok(())
    }

    fn enumerated(&mut self, names: &[&str], root: Option<usize>, value: &Value) -> Result<()> {
        let index = match value {
            Value::Text(text) => names.iter().position(|name| name == text),
            Value::Integer(index) => usize::try_from(*index).ok(),
            _ => None,
        };
        match index {
            Some(index) => self.index(index, root.unwrap_or(names.len()), root.is_some()),
            None => unfit(format!("expected one of {}", names.join(", "))),
        }
    }

    fn bit_string(&mut self, range: Range, value: &Value) -> Result<()> {
        let octets = octets(value.get("value").unwrap_or(value))?;
        let is_set = |bit: usize| octets[bit / 8] << (bit % 8) & 0x80 != 0;
        let used = (0..8 * octets.len()).rfind(|&bit| is_set(bit)).map_or(0, |bit| bit + 1);
        let root = range.bounds.0 as usize;
        let count = match value.get("length") {
            Some(&Value::Integer(length)) => usize::try_from(length).unwrap_or(usize::MAX),
            // Hex alone does not say how many of its last bits are padding.
            _ if root.max(used).div_ceil(8) == octets.len() => root.max(used),
            _ => 8 * octets.len(),
        };
        if count.div_ceil(8) != octets.len() || used > count {
            return unfit("the length does not match the hex");
        }
        self.size(range, count)?;
        (0..count).for_each(|bit| self.out.flags([is_set(bit)]));
        Ok(())
    }

    fn sequence(&mut self, sequence: &Members, given: &[(String, Value)]) -> Result<()> {
        let mut values = vec![None; sequence.members.len()];
        let mut additions = std::collections::BTreeMap::new();
        for (key, value) in given {
            let index = locate(sequence, key)?;
            match sequence.members.get(index) {
                Some(member) if member.default.map(Value::Integer).as_ref() == Some(value) => {}
                Some(_) => values[index] = Some(value),
                None => {
                    additions.insert(index - values.len(), octets(value).map_err(within(key))?);
                }
            }
        }
        if sequence.extensible {
            self.out.flags([!additions.is_empty()]);
        }
        let pairs = sequence.members.iter().zip(values);
        for (member, value) in pairs.clone() {
            if member.optional {
                self.out.flags([value.is_some()]);
            } else if value.is_none() {
                return unfit(format!("{} is missing", member.name));
            }
        }
        for (member, value) in pairs {
            if let Some(value) = value {
                self.value(&member.kind, value).map_err(within(member.name))?;
            }
        }
        if let Some(&last) = additions.keys().last() {
            self.out.flags([last >= 64]);
            if last >= 64 {
                self.out.length(last + 1)
            } else {
                self.out.bits(last as u64, 6)
            }
            (0..=last).for_each(|index| self.out.flags([additions.contains_key(&index)]));
            additions.values().for_each(|octets| self.out.open_type(octets));
        }
        Ok(())
    }

    fn choice(&mut self, choice: &Members, given: &[(String, Value)]) -> Result<()> {
        let [(key, value)] = given else { return unfit("expected exactly one alternative") };
        let index = locate(choice, key)?;
        self.index(index, choice.members.len(), choice.extensible)?;
        match choice.members.get(index) {
            Some(member) => self.value(&member.kind, value),
            None => octets(value).map(|octets| self.out.open_type(&octets)),
        }
        .map_err(within(key))
    }
}

/// A member's position. `_ext_N` comes N places after those in the table.
fn locate(within: &Members, key: &str) -> Result<usize> {
    let names = within.members.iter().map(|member| member.name);
    let extension = || {
        let index: usize = key.strip_prefix("_ext_")?.parse().ok()?;
        (within.extensible && index < MAX_LENGTH).then(|| within.members.len() + index)
    };
    match names.clone().position(|name| name == key).or_else(extension) {
        Some(index) => Ok(index),
        None => unfit(format!("{key:?} is not one of {}", names.collect::<Vec<_>>().join(", "))),
    }
}

fn octets(value: &Value) -> Result<Vec<u8>> {
    let digit = |digit: &u8| char::from(*digit).to_digit(16);
    let octet = |pair: &[u8]| Some((digit(&pair[0])? << 4 | digit(pair.get(1)?)?) as u8);
    let parsed = match value {
        Value::Text(text) => text.as_bytes().chunks(2).map(octet).collect(),
        _ => None,
    };
    parsed.map_or_else(|| unfit("expected pairs of hex digits"), Ok)
}
