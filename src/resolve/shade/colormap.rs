//! Colours for values.

use crate::error::Error;

/// A map from values to colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Colormap {
    /// Violet through green to yellow, perceptually even.
    #[default]
    Viridis,
    /// Black through purple to cream, perceptually even.
    Magma,
    /// Black through red to yellow, perceptually even.
    Inferno,
    /// Blue through magenta to yellow, perceptually even.
    Plasma,
    /// Blue to yellow, the same to red-green colour-blind eyes.
    Cividis,
    /// A smooth rainbow, which shows small differences best.
    Turbo,
    /// Black to white.
    Gray,
}

const NAMES: [(&str, Colormap); 7] = [
    ("viridis", Colormap::Viridis),
    ("magma", Colormap::Magma),
    ("inferno", Colormap::Inferno),
    ("plasma", Colormap::Plasma),
    ("cividis", Colormap::Cividis),
    ("turbo", Colormap::Turbo),
    ("gray", Colormap::Gray),
];

impl Colormap {
    /// The sRGB colour at `t`, which runs from 0 to 1 and is clamped to that.
    pub fn color(self, t: f64) -> [u8; 3] {
        let t = if t.is_nan() { 0.0 } else { t.clamp(0.0, 1.0) };
        let gradient = match self {
            Self::Viridis => colorous::VIRIDIS,
            Self::Magma => colorous::MAGMA,
            Self::Inferno => colorous::INFERNO,
            Self::Plasma => colorous::PLASMA,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::Gray => return [(t * 255.0).round() as u8; 3],
        };
        gradient.eval_continuous(t).into_array()
    }
}

impl std::str::FromStr for Colormap {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, colormap)| colormap).ok_or_else(|| {
            let known = NAMES.map(|(known, _)| known).join(", ");
            Error::Options(format!("there is no colour map `{name}`; there are {known}"))
        })
    }
}
