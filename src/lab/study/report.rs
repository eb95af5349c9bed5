//! A study's outcome as a table, JSON, CSV and SVG.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Write};

use serde_json::Value;

use super::row::Row;
use super::spread::figure;
use super::{Design, plot};
use crate::gpu::DeviceInfo;

const COMMON_COLUMNS: [&str; 5] = ["variant", "runs", "median_ms", "min_ms", "max_ms"];

/// What a study found. It displays as a table and a verdict, and serialises as the study's JSON.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Report {
    #[serde(skip)]
    design: Design,
    study: &'static str,
    question: &'static str,
    pub(super) device: String,
    pub(super) driver: Option<String>,
    pub(super) threads: usize,
    pub(super) notes: Vec<String>,
    verdict: String,
    rows: Vec<Row>,
}

impl Report {
    pub(super) fn new(design: Design, device: Option<&DeviceInfo>, notes: Vec<String>, rows: Vec<Row>) -> Self {
        let caveat = match device {
            None => Some("No GPU took part.".into()),
            Some(device) if device.software => {
                Some("This adapter is software and no GPU, so its times say nothing about one.".into())
            }
            Some(_) => None,
        };
        let sentences: Vec<String> = [caveat].into_iter().chain((design.verdict)(&rows)).flatten().collect();
        Self {
            design,
            study: design.name,
            question: design.question,
            device: device.map_or_else(|| "CPU".into(), |device| printable(&device.name)),
            driver: device.map(|device| printable(&format!("{}, {}", device.api, device.driver))),
            threads: rayon::current_num_threads(),
            notes,
            verdict: sentences.join(" "),
            rows,
        }
    }

    /// The answer in a few sentences, derived from the rows.
    pub fn verdict(&self) -> &str {
        &self.verdict
    }

    /// One for each variant.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    fn machine(&self) -> String {
        let driver = self.driver.as_ref().map(|driver| format!(" ({driver})")).unwrap_or_default();
        format!("{}{driver}; CPU threads: {}", self.device, self.threads)
    }

    pub(super) fn write_json(&self, file: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *file, self)?;
        writeln!(file)
    }

    pub(super) fn csv(&self) -> String {
        let own: BTreeSet<&str> = self.rows.iter().flat_map(|row| row.columns.keys().map(String::as_str)).collect();
        let columns: Vec<&str> = COMMON_COLUMNS.into_iter().chain(own).collect();
        let line = |row: &Row| {
            let fields = cells(row, &columns).chain([self.device.as_str().into()]).map(|cell| match cell {
                Value::String(text) => csv_text(&text),
                Value::Null => String::new(),
                number => number.to_string(),
            });
            fields.collect::<Vec<_>>().join(",") + "\n"
        };
        format!("{},device\n{}", columns.join(","), self.rows.iter().map(line).collect::<String>())
    }

    pub(super) fn svg(&self) -> Result<String, String> {
        let subtitles: Vec<String> = [self.machine()].into_iter().chain(self.notes.clone()).collect();
        plot::svg(self.question, &subtitles, &(self.design.plot)(&self.rows))
    }

    fn table(&self) -> Vec<Vec<String>> {
        let is_filled = |column: &&str| self.rows.iter().any(|row| row.columns.contains_key(*column));
        let own = self.design.columns.iter().copied().filter(is_filled);
        let columns: Vec<&str> = COMMON_COLUMNS.into_iter().chain(own).collect();
        let text = |cell: Value| match cell {
            Value::String(text) => text,
            Value::Null => "-".into(),
            number => number.as_f64().filter(|_| number.is_f64()).map_or_else(|| number.to_string(), figure),
        };
        let header = columns.iter().map(|&column| column.into()).collect();
        [header].into_iter().chain(self.rows.iter().map(|row| cells(row, &columns).map(text).collect())).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.question, self.machine())?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))?;
        let table = self.table();
        let width = |column: usize| table.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
        for line in &table {
            write!(f, "\n{:<1$}", line[0], width(0))?;
            (1..line.len()).try_for_each(|column| write!(f, "  {:>1$}", line[column], width(column)))?;
        }
        write!(f, "\n\nVerdict:\n  {}", self.verdict.replace(". ", ".\n  "))
    }
}

fn cells(row: &Row, columns: &[&str]) -> impl Iterator<Item = Value> {
    let fields = serde_json::to_value(row).unwrap_or_default();
    columns.iter().map(move |&column| fields[column].clone())
}

/// Quoted, and with an apostrophe before what a spreadsheet would run as a formula.
fn csv_text(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// A name without the characters that a terminal would obey or that XML forbids.
pub(super) fn printable(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}
