//! Colours of points, whose range few formats state.

use std::ops::ControlFlow;
use std::path::Path;

use super::field::{self, Field, Records, Scalar};
use super::source::Table;

/// How many points are looked at to learn the range of the colours, at most.
const SAMPLE: u64 = 1 << 20;

/// The fields that hold red, green and blue, and the factor that brings them to 0..256.
#[derive(Clone, Debug)]
pub(crate) struct Colors {
    pub channels: [Field; 3],
    factor: f64,
}

impl Colors {
    /// A stored level in 16 bits.
    pub fn widen(&self, stored: f64) -> u16 {
        if self.factor < 1.0 { stored as u16 } else { u16::from((stored * self.factor) as u8) * 0x101 }
    }

    /// Replaces `colors` by those of `records`.
    pub fn read(&self, records: Records, colors: &mut Vec<[u8; 3]>) {
        colors.resize(records.len(), [0; 3]);
        let mut levels = Vec::new();
        for (channel, field) in self.channels.iter().enumerate() {
            field.read_stored(records, &mut levels, |stored| (stored * self.factor) as u8);
            colors.iter_mut().zip(&levels).for_each(|(color, &level)| color[channel] = level);
        }
    }

    /// The colours of a file, unless it has no such fields or they were never filled in.
    pub(super) fn find(table: &Table, path: &Path) -> Option<Self> {
        let field = |name| field::find(&table.fields, name);
        let channels = [field("red")?, field("green")?, field("blue")?];
        let factor = match channels[0].scalar {
            Scalar::U8 => 1.0,
            // LAS asks for 16 bits, and many writers store 8 there. Floats and text may also run from 0 to 1.
            scalar => match Self::brightest(table, path, channels) {
                0.0 => return None,
                ..=1.0 if matches!(scalar, Scalar::F32 | Scalar::F64) => 256.0,
                ..256.0 => 1.0,
                _ => 1.0 / 256.0,
            },
        };
        Some(Self { channels: channels.map(Field::clone), factor })
    }

    /// The highest level among the first points.
    fn brightest(table: &Table, path: &Path, channels: [&Field; 3]) -> f64 {
        let mut brightest = 0.0_f64;
        // A fault in the file ends the sample early, and is reported by the pass that reads the points.
        let _ = table.for_each_block(
            path,
            &channels,
            |records, levels: &mut [Vec<f64>; 3]| {
                channels.iter().zip(levels).for_each(|(field, levels)| field.read(records, levels));
            },
            |first, levels| {
                brightest = levels.iter().flatten().copied().fold(brightest, f64::max);
                let is_settled = brightest >= 256.0 || first >= SAMPLE;
                Ok(if is_settled { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            },
        );
        brightest
    }
}
