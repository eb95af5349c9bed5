//! Points as comma-separated text.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use rayon::prelude::*;

use super::writer::{PointWriter, Written, column};
use crate::io::points::{Field, PointFile, Records};

/// Printing numbers is slow, so rows are printed in parallel, this many to a task.
const ROWS_PER_TASK: usize = 512;

struct Csv {
    file: BufWriter<File>,
    fields: Vec<Field>,
}

pub(super) fn create(mut file: BufWriter<File>, fields: Vec<Field>) -> Written<Box<dyn PointWriter>> {
    let names: Vec<_> = fields.iter().map(|field| heading(&field.name)).collect();
    writeln!(file, "{}", names.join(","))?;
    Ok(Box::new(Csv { file, fields }))
}

/// A name as one cell, which a spreadsheet will not take for a formula.
fn heading(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let name = format!("{guard}{}", name.replace(char::is_control, " "));
    if name.contains([',', ';', '"']) { format!("\"{}\"", name.replace('"', "\"\"")) } else { name }
}

impl PointWriter for Csv {
    fn write(&mut self, input: &PointFile, records: Records, _indices: &[u64]) -> Written {
        let fields = &self.fields;
        let print = |bytes| -> io::Result<Vec<u8>> {
            let records = Records { bytes, ..records };
            let columns: Vec<_> = fields.iter().map(|field| column(input, field, records)).collect();
            let mut text = Vec::new();
            for row in 0..records.len() {
                for number in columns.iter().map(|column| column[row]) {
                    // Both print the fewest digits that read back exactly. The first never uses an exponent.
                    match number.abs() {
                        0.0 | 1e-7..1e20 => write!(text, "{number},")?,
                        _ => write!(text, "{number:e},")?,
                    }
                }
                text.pop();
                text.push(b'\n');
            }
            Ok(text)
        };
        let texts: Vec<_> = records.bytes.par_chunks(ROWS_PER_TASK * records.record_size).map(print).collect();
        Ok(texts.into_iter().try_for_each(|text| self.file.write_all(&text?))?)
    }

    fn finish(mut self: Box<Self>, _count: u64) -> Written {
        Ok(self.file.flush()?)
    }
}
