//! The types of the messages, built on first use from the text in `tables/`.
//!
//! A table defines names, as `Name = type`. A later table's definition replaces an earlier one's.
//!
//! | Type | ASN.1 |
//! |---|---|
//! | `0..255`, `1..32+` | INTEGER. Here and in sizes, `+` makes the range extensible. |
//! | `bool`, `enum ( a b ... c )` | BOOLEAN, ENUMERATED |
//! | `bits N`, `octets N`, `ia5 N`, `digits N`, `utf8` | The strings, with a size or range of sizes |
//! | `list N type` | SEQUENCE OF |
//! | `{ a type, b? type, c=600 type, ... }` | SEQUENCE, with OPTIONAL, DEFAULT and extension marker |
//! | `choice { a type, b type, ... }` | CHOICE |
//! | `open ( A B )` | An open type: `A` if the integer before it is 0, `B` if 1, otherwise octets |
//! | `omitted` | A member that the table leaves out |
//! | `@name type` | The type, whose number or count is also noted under that name for a summary |

use std::collections::HashMap;
use std::iter::Peekable;
use std::sync::LazyLock;

use crate::uper::Bounds;

#[derive(Clone, Copy)]
pub struct Range {
    pub bounds: Bounds,
    pub extensible: bool,
}

impl Range {
    pub fn contains(self, value: i64) -> bool {
        (self.bounds.0..=self.bounds.1).contains(&value)
    }

    pub fn is_fixed(self) -> bool {
        self.bounds.0 == self.bounds.1
    }
}

pub const DIGITS: &[u8] = b" 0123456789";

pub enum Type {
    Integer(Range),
    Boolean,
    /// The names, and how many come before the extension marker if there is one.
    Enumerated(Vec<&'static str>, Option<usize>),
    Bits(Range),
    Octets(Range),
    Ia5(Range),
    Digits(Range),
    Utf8,
    List(Range, Box<Type>),
    Sequence(Members),
    Choice(Members),
    Open(Vec<Type>),
    Omitted,
    Noted(&'static str, Box<Type>),
}

pub struct Members {
    pub members: Vec<Member>,
    pub optional: usize,
    pub extensible: bool,
}

pub struct Member {
    pub name: &'static str,
    /// `"name":`, ready for JSON.
    pub key: String,
    pub optional: bool,
    pub default: Option<i64>,
    pub kind: Type,
}

const DSRC: &str = include_str!("tables/dsrc.txt");
const ITS: &str = include_str!("tables/its.txt");

type Messages = LazyLock<Vec<(u16, Type)>>;

fn find(messages: &'static Messages, message_id: u16) -> Option<&'static Type> {
    messages.iter().find(|(id, _)| *id == message_id).map(|(_, kind)| kind)
}

pub fn j2735(message_id: u16) -> Option<&'static Type> {
    static MESSAGES: Messages = LazyLock::new(|| {
        let tables = [DSRC, include_str!("tables/bsm.txt"), include_str!("tables/tim.txt")];
        build(&tables, &[(20, "Bsm"), (19, "Spat"), (18, "Map"), (27, "Rsa"), (31, "Tim")])
    });
    find(&MESSAGES, message_id)
}

pub fn its(version: u8, message_id: u16) -> Option<&'static Type> {
    const PDUS: [(u16, &str); 5] =
        [(2, "Cam"), (1, "Denm"), (4, "Spatem"), (5, "Mapem"), (6, "Ivim")];
    static FIRST: Messages =
        LazyLock::new(|| build(&[DSRC, ITS, include_str!("tables/its1.txt")], &PDUS[..4]));
    static SECOND: Messages = LazyLock::new(|| build(&[DSRC, ITS], &PDUS));
    match version {
        1 => find(&FIRST, message_id),
        2 => find(&SECOND, message_id),
        _ => None,
    }
}

type Definitions = HashMap<&'static str, Vec<&'static str>>;

/// The tables are ours and tested, so a mistake in one may panic.
fn build(tables: &[&'static str], roots: &[(u16, &str)]) -> Vec<(u16, Type)> {
    let mut definitions = Definitions::new();
    let mut current = "";
    for mut line in tables.iter().flat_map(|table| table.lines()) {
        if line.starts_with('#') {
            continue;
        }
        if let Some(definition) = line.split_once(" = ") {
            (current, line) = definition;
            definitions.insert(current, Vec::new());
        }
        let words = line.split([' ', ',']).filter(|word| !word.is_empty());
        definitions.entry(current).or_default().extend(words);
    }
    roots.iter().map(|&(id, name)| (id, Parser::named(&definitions, name))).collect()
}

struct Parser<'a> {
    definitions: &'a Definitions,
    words: Peekable<std::slice::Iter<'a, &'static str>>,
}

impl<'a> Parser<'a> {
    fn named(definitions: &'a Definitions, name: &str) -> Type {
        let words = definitions.get(name).unwrap_or_else(|| panic!("no table defines {name}"));
        let mut parser = Self { definitions, words: words.iter().peekable() };
        let kind = parser.kind();
        assert!(parser.words.peek().is_none(), "{name} has words left over");
        kind
    }

    fn word(&mut self) -> &'static str {
        self.words.next().expect("a definition ends early")
    }

    fn kind(&mut self) -> Type {
        match self.word() {
            "bool" => Type::Boolean,
            "utf8" => Type::Utf8,
            "omitted" => Type::Omitted,
            "bits" => Type::Bits(range(self.word())),
            "octets" => Type::Octets(range(self.word())),
            "ia5" => Type::Ia5(range(self.word())),
            "digits" => Type::Digits(range(self.word())),
            "list" => Type::List(range(self.word()), Box::new(self.kind())),
            "{" => Type::Sequence(self.members()),
            "choice" => {
                assert_eq!(self.word(), "{");
                Type::Choice(self.members())
            }
            "enum" => {
                let mut names = self.bracketed();
                let root = names.iter().position(|&name| name == "...");
                names.retain(|&name| name != "...");
                Type::Enumerated(names, root)
            }
            "open" => {
                let names = self.bracketed().into_iter();
                Type::Open(names.map(|name| Self::named(self.definitions, name)).collect())
            }
            word if word.starts_with('@') => Type::Noted(&word[1..], Box::new(self.kind())),
            word if word.contains("..") => Type::Integer(range(word)),
            name => Self::named(self.definitions, name),
        }
    }

    fn bracketed(&mut self) -> Vec<&'static str> {
        assert_eq!(self.word(), "(");
        self.words.by_ref().copied().take_while(|&word| word != ")").collect()
    }

    fn members(&mut self) -> Members {
        let (mut members, mut extensible) = (Vec::<Member>::new(), false);
        loop {
            match self.word() {
                "}" => break,
                "..." => extensible = true,
                word => {
                    let name = word.split(['?', '=']).next().unwrap_or(word);
                    members.push(Member {
                        name,
                        key: format!("\"{name}\":"),
                        optional: name != word,
                        default: word.split_once('=').map(|(_, value)| number(value)),
                        kind: self.kind(),
                    });
                }
            }
        }
        let optional = members.iter().filter(|member| member.optional).count();
        Members { members, optional, extensible }
    }
}

fn number(word: &str) -> i64 {
    word.parse().unwrap_or_else(|_| panic!("{word} is not a number"))
}

fn range(word: &str) -> Range {
    let root = word.trim_end_matches('+');
    let (min, max) = root.split_once("..").unwrap_or((root, root));
    Range { bounds: Bounds(number(min), number(max)), extensible: root != word }
}
