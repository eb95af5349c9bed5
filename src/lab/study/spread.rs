//! How the runs of a variant scatter, and when two variants really differ.

/// Medians that are closer than this share are taken for equal, however tight the runs are.
const LEAST_DIFFERENCE: f64 = 0.03;

pub(super) const NO_DIFFERENCE: &str = "no difference beyond noise";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Spread {
    pub min: f64,
    /// The middle half of the runs lies between the quartiles `q1` and `q3`.
    pub q1: f64,
    pub median: f64,
    pub q3: f64,
    pub max: f64,
}

impl Spread {
    /// There must be at least one value.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<f64> = values.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        Self::from_array([0.0, 0.25, 0.5, 0.75, 1.0].map(|share| {
            let place = share * (sorted.len() - 1) as f64;
            let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
            below + (above - below) * place.fract()
        }))
    }

    pub fn from_array([min, q1, median, q3, max]: [f64; 5]) -> Self {
        Self { min, q1, median, q3, max }
    }

    pub fn to_array(self) -> [f64; 5] {
        [self.min, self.q1, self.median, self.q3, self.max]
    }

    /// The same runs in another unit. It may be a rate, which turns their order round.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        Self::of(self.to_array().map(convert))
    }

    /// Whether this is higher beyond noise: the middle halves of the runs must not overlap.
    pub fn exceeds(self, other: Self) -> bool {
        self.q1 > other.q3 && self.median > other.median * (1.0 + LEAST_DIFFERENCE)
    }

    /// The words between the names of this time and of another, such as "takes 20 % longer than".
    pub fn against(self, other: Self) -> String {
        let ratio = self.median / other.median;
        match (self.exceeds(other), other.exceeds(self)) {
            (true, _) if ratio >= 2.0 => format!("takes {ratio:.1} times as long as"),
            (true, _) => format!("takes {:.0} % longer than", 100.0 * (ratio - 1.0)),
            (_, true) if ratio <= 0.5 => format!("is {:.1} times as fast as", 1.0 / ratio),
            (_, true) => format!("takes {:.0} % less time than", 100.0 * (1.0 - ratio)),
            _ => format!("shows {NO_DIFFERENCE} from"),
        }
    }
}

/// A number to three digits, or to a whole one if it has more.
pub(super) fn figure(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) };
    format!("{value:.*}", decimals as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_must_be_clear_of_the_scatter_and_big_enough_to_matter() {
        let base = Spread::of([10.0, 9.9, 10.1, 10.0, 50.0]);
        assert_eq!(base.to_array(), [9.9, 10.0, 10.0, 10.1, 50.0]);
        let against = |times: [f64; 3]| Spread::of(times).against(base);
        assert_eq!(against([12.0, 12.1, 11.9]), "takes 20 % longer than");
        assert_eq!(against([2.5, 2.5, 2.5]), "is 4.0 times as fast as");
        assert!(against([12.0, 6.0, 18.0]).contains(NO_DIFFERENCE));
        assert!(against([10.2, 10.2, 10.2]).contains(NO_DIFFERENCE));
    }
}
