//! Points as lines of text, which become records of f64.

use std::path::Path;

use super::field::{Field, Scalar};
use super::source::{BLOCK_BYTES, RecordBlock, RecordBlocks, Source, Table, open_at};
use crate::io::text::{self, TextBlock, TextReader};
use crate::io::{Cause, Parsed};

/// One number of a record that was parsed from text.
pub(super) type Slot = [u8; 8];

/// How a format reads one line.
pub(super) trait RowParser: Send + Sync {
    /// Fills the `wanted` slots of a record from a line that is not blank. Returns whether the line is a point.
    fn parse(&self, line: &[u8], wanted: &[bool], record: &mut [Slot]) -> Result<bool, Cause>;
}

/// The field that a record's `index`-th slot holds.
pub(super) fn slot_field(name: impl Into<String>, index: usize) -> Field {
    Field::new(name, index * size_of::<Slot>(), Scalar::F64)
}

/// The next word of a line as a number. It is only parsed if it is wanted.
pub(super) fn next_number(words: &mut text::Words, is_wanted: bool) -> Parsed<f64> {
    let word = words.next().ok_or("the row has fewer numbers than the header declares; is the file cut short?")?;
    if is_wanted {
        text::parse_f64(word).ok_or_else(|| format!("{} is not a number", text::quote(word)))
    } else {
        Ok(0.0)
    }
}

/// Checks that a line's words have all been taken.
pub(super) fn expect_end(words: &text::Words) -> Parsed<()> {
    match words.rest() {
        [] => Ok(()),
        rest => Err(format!("the row has more than the header declares: {}", text::quote(rest))),
    }
}

/// Which lines of a file are points. Rows are the lines that are not blank.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub header_lines: u64,
    /// The rows of other things, between the header and the points.
    pub skipped_rows: u64,
    /// How many rows are points, unless all the rest may be.
    pub rows: Option<u64>,
}

impl Span {
    /// Cuts `block` down to the part that holds points, and moves this span past it.
    fn cut(&mut self, block: &mut TextBlock) {
        let is_row = |line: &[u8]| u64::from(!line.trim_ascii().is_empty());
        let mut rest = &block.text[..];
        while !rest.is_empty() && (self.header_lines > 0 || self.skipped_rows > 0) {
            let line = text::take_line(&mut rest);
            block.first_line += 1;
            match self.header_lines {
                0 => self.skipped_rows -= is_row(line),
                _ => self.header_lines -= 1,
            }
        }
        let start = block.text.len() - rest.len();
        if let Some(rows) = &mut self.rows {
            while !rest.is_empty() && *rows > 0 {
                *rows -= is_row(text::take_line(&mut rest));
            }
            block.text.truncate(block.text.len() - rest.len());
        }
        block.text.drain(..start);
    }
}

pub(super) struct Rows<P> {
    pub span: Span,
    pub slots: usize,
    pub parser: P,
}

impl<P: RowParser + 'static> Rows<P> {
    pub fn into_table(self, fields: Vec<Field>) -> Table {
        Table::new(fields, self.slots * size_of::<Slot>(), self.span.rows, self)
    }
}

impl<P: RowParser> Rows<P> {
    fn parse(&self, block: &TextBlock, wanted: &[&Field], records: &mut Vec<u8>) -> Result<(), Cause> {
        let mut is_wanted = vec![false; self.slots];
        wanted.iter().for_each(|field| is_wanted[field.at / size_of::<Slot>()] = true);
        let mut record = vec![Slot::default(); self.slots];
        records.clear();
        for (line, number) in text::lines(&block.text).zip(block.first_line..) {
            let at_line = |cause: Cause| cause.within(format_args!("line {number}"));
            if !line.trim_ascii().is_empty() && self.parser.parse(line, &is_wanted, &mut record).map_err(at_line)? {
                records.extend_from_slice(record.as_flattened());
            }
        }
        Ok(())
    }
}

impl<P: RowParser> Source for Rows<P> {
    fn blocks<'a>(&'a self, path: &'a Path, wanted: &'a [&'a Field]) -> Result<RecordBlocks<'a>, Cause> {
        let mut reader = TextReader::new(open_at(path, 0)?, BLOCK_BYTES);
        let mut span = self.span;
        Ok(Box::new(std::iter::from_fn(move || {
            let block = (span.rows != Some(0)).then(|| reader.next_block().transpose()).flatten()?;
            Some(block.map_err(Cause::from).map(|mut block| {
                span.cut(&mut block);
                RecordBlock::new(2 * block.text.len(), move |records| self.parse(&block, wanted, records))
            }))
        })))
    }
}
