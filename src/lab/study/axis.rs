//! The axes of the plots, with round ticks.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scale {
    /// From zero, with ticks at 1, 2 or 5 times a power of ten.
    Linear,
    /// From zero, with ticks at a power of two.
    Binary,
    Log,
}

#[derive(Clone)]
pub(super) struct Axis {
    range: Range<f64>,
    ticks: Vec<f64>,
    is_log: bool,
}

impl Axis {
    /// An axis that holds all the values, and has a length whatever they are.
    pub fn around(scale: Scale, values: impl IntoIterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.into_iter().filter(|value| value.is_normal() && *value > 0.0).collect();
        let [least, most] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(1.0));
        if scale == Scale::Log {
            let ticks = (least.log10().floor() as i32..=most.log10().ceil() as i32).map(|power| 10f64.powi(power));
            let range = least / 2.0..most * 2.0;
            return Self { ticks: ticks.filter(|tick| range.contains(tick)).collect(), range, is_log: true };
        }
        let least_step = most / 6.0;
        let decade = 10f64.powf(least_step.log10().floor());
        let step = match scale {
            Scale::Binary => least_step.log2().ceil().exp2(),
            _ => decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= least_step).unwrap_or(10.0),
        };
        let range = 0.0..most * 1.04;
        let ticks = (0..8).map(|tick| f64::from(tick) * step).filter(|tick| range.contains(tick));
        Self { ticks: ticks.collect(), range, is_log: false }
    }

    /// Room for this many bars, at 0, -1, -2 and so on.
    pub fn for_bars(count: usize) -> Self {
        Self { range: 0.4 - count.max(1) as f64..0.6, ticks: Vec::new(), is_log: false }
    }
}

impl Ranged for Axis {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (first, last): (i32, i32)) -> i32 {
        let Range { start, end } = self.range;
        let [start, end, value] = [start, end, value.clamp(start, end)].map(|x| if self.is_log { x.ln() } else { x });
        first + (f64::from(last - first) * (value - start) / (end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

/// A tick's value, without the digits that rounding has added.
pub(super) fn tick_label(value: &f64) -> String {
    format!("{value:.9}").trim_end_matches('0').trim_end_matches('.').into()
}
