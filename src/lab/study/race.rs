//! Timing variants against each other fairly.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde_json::Value;

use super::row::Row;
use super::spread::Spread;
use crate::error::{Error, Result};

const QUICK_RUNS: usize = 3;
const FEWEST_RUNS: usize = 5;
const MOST_RUNS: usize = 101;

/// One run of a variant.
#[derive(Default)]
pub(super) struct Sample {
    pub wall_ms: f64,
    /// Other times in milliseconds, such as a phase's or the GPU's own.
    pub times: Vec<(&'static str, f64)>,
    pub live_groups: Option<u64>,
    /// How many of its results differ from the reference.
    pub wrong: usize,
}

/// One way to do a job.
pub(super) struct Variant<'a> {
    row: Row,
    run: Box<dyn FnMut() -> Result<Sample> + 'a>,
}

impl<'a> Variant<'a> {
    pub fn new(name: impl Into<String>, run: impl FnMut() -> Result<Sample> + 'a) -> Self {
        Self { row: Row::named(name), run: Box::new(run) }
    }

    /// Adds a column that is the same in every run.
    pub fn with(mut self, column: &str, value: impl Into<Value>) -> Self {
        self.row.set(column, value);
        self
    }

    /// A single run, with no warm-up.
    pub fn once(mut self) -> Result<Row> {
        let sample = self.checked_run()?;
        Ok(summarise(self.row, &[sample]))
    }

    fn checked_run(&mut self) -> Result<Sample> {
        match (self.run)()? {
            sample if sample.wrong == 0 => Ok(sample),
            Sample { wrong, .. } => Err(Error::Study(format!(
                "the variant `{}` gave a wrong result: {wrong} of its values differ from the reference",
                self.row.variant
            ))),
        }
    }
}

/// Runs the variants in turns, so that drifting clocks and other programs touch all alike. The first turn only warms
/// up. Every other turn goes backwards, so that none always inherits the caches of the same neighbour.
pub(super) fn race(mut variants: Vec<Variant>, budget: Option<Duration>) -> Result<Vec<Row>> {
    variants.iter_mut().try_for_each(|variant| variant.checked_run().map(drop))?;
    let mut samples: Vec<Vec<Sample>> = variants.iter().map(|_| Vec::new()).collect();
    let started = Instant::now();
    let goes_on = |turn: &usize| match budget {
        Some(budget) => *turn < FEWEST_RUNS || started.elapsed() < budget,
        None => *turn < QUICK_RUNS,
    };
    for turn in (0..MOST_RUNS).take_while(goes_on) {
        for step in 0..variants.len() {
            let index = if turn % 2 == 0 { step } else { variants.len() - 1 - step };
            samples[index].push(variants[index].checked_run()?);
        }
    }
    Ok(variants.into_iter().zip(samples).map(|(variant, samples)| summarise(variant.row, &samples)).collect())
}

fn summarise(mut row: Row, samples: &[Sample]) -> Row {
    row.runs = samples.len() as u32;
    row.set_wall(Spread::of(samples.iter().map(|sample| sample.wall_ms)));
    for &(name, _) in &samples[0].times {
        let times = samples.iter().flat_map(|sample| &sample.times).filter(|time| time.0 == name);
        row.set_time(name, Spread::of(times.map(|time| time.1)));
    }
    if let Some(most) = samples.iter().filter_map(|sample| sample.live_groups).max() {
        row.set("live_groups", most);
    }
    row
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// Times phases that follow each other with no gap.
pub(super) struct Stopwatch {
    lap_started: Instant,
    sample: Sample,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { lap_started: Instant::now(), sample: Sample::default() }
    }

    /// Counts the time since the last lap towards this phase.
    pub fn lap(&mut self, phase: &'static str) {
        let now = Instant::now();
        let ms = milliseconds(now - std::mem::replace(&mut self.lap_started, now));
        self.sample.wall_ms += ms;
        match self.sample.times.iter_mut().find(|time| time.0 == phase) {
            Some(time) => time.1 += ms,
            None => self.sample.times.push((phase, ms)),
        }
    }

    /// The sum of the laps, and each phase's part.
    pub fn sample(self) -> Sample {
        self.sample
    }
}

/// What `work` returns, and its time in milliseconds.
pub(super) fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), milliseconds(started.elapsed()))
}

/// In how many places two lists differ. What one has beyond the other's end differs too.
pub(super) fn differences<T: PartialEq + Sync>(found: &[T], expected: &[T]) -> usize {
    let pairs = found.par_iter().zip(expected).with_min_len(1 << 16);
    pairs.filter(|(found, expected)| found != expected).count() + found.len().abs_diff(expected.len())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn variants_take_turns_and_the_warm_up_does_not_count() {
        let order = RefCell::new(String::new());
        let variant = |name: char| {
            let order = &order;
            Variant::new(name, move || {
                order.borrow_mut().push(name);
                Ok(Sample { wall_ms: order.borrow().len() as f64, ..Sample::default() })
            })
        };
        let rows = race(vec![variant('a'), variant('b')], None).unwrap();
        assert_eq!(*order.borrow(), "ababbaab");
        assert_eq!((rows[0].runs, rows[0].min_ms, rows[0].median_ms, rows[0].max_ms), (3, 3.0, 6.0, 7.0));
    }

    #[test]
    fn a_result_that_goes_wrong_in_a_later_run_fails_too() {
        let mut runs = 0;
        let flaky = Variant::new("flaky", || {
            runs += 1;
            Ok(Sample { wrong: if runs == 4 { differences(&[1, 2, 3], &[1, 0]) } else { 0 }, ..Sample::default() })
        });
        let message = race(vec![flaky], None).unwrap_err().to_string();
        assert!(message.contains("`flaky` gave a wrong result: 2 of"), "{message}");
    }
}
