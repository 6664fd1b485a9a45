//! A file's frames, numbered and taken apart.

use std::io::Read;

use v2v_wire::Error;
use v2v_wire::messages::Summary;

use crate::container::{Container, Damage, Start};
use crate::detect::detect;
use crate::payload::Payload;
use crate::{Claim, Frame, Layer, json, table};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// An open JSON object.
    Json,
    /// The columns of `HEADING`.
    Table,
}

pub struct Row<'a> {
    pub number: u64,
    pub unix_ns: Option<i128>,
    /// A hex file's line number.
    pub line: Option<u64>,
    pub start: Start,
    pub frame: Frame<'a>,
    pub summary: Option<Summary>,
}

impl Row<'_> {
    /// Read the message, and append all that can be said without a key.
    pub fn describe(&mut self, style: Style, out: &mut String) {
        match style {
            Style::Json => json::write(self, out),
            Style::Table => {
                self.summary = self.frame.read_message(None);
                table::write(self, out);
            }
        }
    }

    /// The kind of message, once the row has been described. It is empty if there is none.
    pub fn kind(&self) -> &'static str {
        match (&self.summary, self.frame.payload) {
            (Some(summary), _) => summary.name,
            (None, Payload::Named(name)) => name,
            _ => "",
        }
    }

    pub fn claim(&self) -> Option<Claim<'_>> {
        self.frame.claim(self.summary.as_ref())
    }
}

pub struct Reader<R> {
    container: Container<R>,
    forced: Option<Layer>,
    previous: Option<Layer>,
    count: u64,
}

impl<R: Read> Reader<R> {
    /// `forced` overrides the layer at which every frame starts.
    pub fn new(container: Container<R>, forced: Option<Layer>) -> Self {
        Self { container, forced, previous: None, count: 0 }
    }

    pub fn read(&mut self) -> Result<Option<Row<'_>>, Damage> {
        let Some(record) = self.container.read()? else { return Ok(None) };
        self.count += 1;
        let start = match (record.start, self.forced) {
            (Start::Unreadable(_), _) => record.start,
            (_, Some(layer)) => Start::Layer(layer),
            (Start::LinkType(number), _) => {
                Layer::from_link_type(number).map_or(record.start, Start::Layer)
            }
            (Start::Unknown, _) => {
                detect(record.data, &mut self.previous).map_or(Start::Unknown, Start::Layer)
            }
            (Start::Layer(_), _) => record.start,
        };
        let unread = |error| Frame { data: record.data, error, ..Frame::default() };
        let frame = match start {
            Start::Layer(layer) => Frame::read(layer, record.data),
            Start::LinkType(_) => unread(None),
            Start::Unreadable(error) => unread(Some(error)),
            Start::Unknown => {
                let reason = "no layer starts like this; name one with --layer";
                unread(Some(Error { layer: "hex", offset: 0, reason }))
            }
        };
        let (number, unix_ns, line) = (self.count, record.unix_ns, record.line);
        Ok(Some(Row { number, unix_ns, line, start, frame, summary: None }))
    }
}
