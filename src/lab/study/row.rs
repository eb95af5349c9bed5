//! The figures of one variant.

use serde_json::{Map, Value};

use super::spread::Spread;

/// What follows a time's name in the names of its five columns, in the order of [`Spread::to_array`].
const SUFFIXES: [&str; 5] = ["_min_ms", "_q1_ms", "_ms", "_q3_ms", "_max_ms"];

/// What was measured of one variant.
#[derive(Clone, Debug, serde::Serialize)]
#[cfg_attr(test, derive(serde::Deserialize))]
pub struct Row {
    /// What was run.
    pub variant: String,
    /// How many runs were timed.
    pub runs: u32,
    /// The wall-clock time of a run.
    pub median_ms: f64,
    /// The fastest run.
    pub min_ms: f64,
    /// The slowest run.
    pub max_ms: f64,
    #[serde(flatten)]
    pub(super) columns: Map<String, Value>,
}

impl Row {
    /// A number in one of the study's own columns, such as `groupshared_bytes`, `live_groups` or `gpu_ms`.
    pub fn number(&self, column: &str) -> Option<f64> {
        self.columns.get(column)?.as_f64()
    }

    pub(super) fn named(variant: impl Into<String>) -> Self {
        Self { variant: variant.into(), runs: 0, median_ms: 0.0, min_ms: 0.0, max_ms: 0.0, columns: Map::new() }
    }

    pub(super) fn text(&self, column: &str) -> &str {
        self.columns.get(column).and_then(Value::as_str).unwrap_or_default()
    }

    pub(super) fn set(&mut self, column: &str, value: impl Into<Value>) {
        self.columns.insert(column.into(), value.into());
    }

    pub(super) fn set_measured(&mut self, column: &str, value: f64) {
        self.set(column, rounded(value));
    }

    pub(super) fn set_wall(&mut self, wall: Spread) {
        [self.min_ms, self.median_ms, self.max_ms] = [wall.min, wall.median, wall.max].map(rounded);
        self.set_measured("q1_ms", wall.q1);
        self.set_measured("q3_ms", wall.q3);
    }

    pub(super) fn wall(&self) -> Spread {
        let [q1, q3] = ["q1_ms", "q3_ms"].map(|column| self.number(column).unwrap_or(self.median_ms));
        Spread { min: self.min_ms, q1, median: self.median_ms, q3, max: self.max_ms }
    }

    pub(super) fn set_time(&mut self, name: &str, time: Spread) {
        for (suffix, ms) in SUFFIXES.into_iter().zip(time.to_array()) {
            self.set_measured(&format!("{name}{suffix}"), ms);
        }
    }

    pub(super) fn time(&self, name: &str) -> Option<Spread> {
        let [min, q1, median, q3, max] = SUFFIXES.map(|suffix| self.number(&format!("{name}{suffix}")));
        Some(Spread::from_array([min?, q1?, median?, q3?, max?]))
    }

    /// By the GPU's own clock where there is one.
    pub(super) fn kernel_time(&self) -> Spread {
        self.time("gpu").unwrap_or_else(|| self.wall())
    }
}

/// Digits beyond a nanosecond would only clutter the files.
fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

pub(super) fn find<'a>(rows: &'a [Row], variant: &str) -> Option<&'a Row> {
    rows.iter().find(|row| row.variant == variant)
}

pub(super) fn fastest<'a>(rows: impl IntoIterator<Item = &'a Row>, time: fn(&Row) -> Spread) -> Option<&'a Row> {
    rows.into_iter().min_by(|a, b| time(a).median.total_cmp(&time(b).median))
}
