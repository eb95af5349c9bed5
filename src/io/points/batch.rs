//! Points in f64, a block at a time.

use std::ops::ControlFlow;

use glam::DVec3;

use super::PointFile;
use super::field::{Coding, Field, Records, Scalar};
use crate::error::Result;
use crate::scene::{CloudExtent, Rounding, RoundingSurvey};

/// The positions and values of a block's points.
#[derive(Default)]
pub(crate) struct Batch {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub z: Vec<f64>,
    pub values: Vec<f64>,
}

impl Batch {
    /// Replaces the points by those of `records`. The fields are x, y, z and the value.
    pub fn read(&mut self, [x, y, z, value]: [&Field; 4], records: Records) {
        x.read(records, &mut self.x);
        y.read(records, &mut self.y);
        z.read(records, &mut self.z);
        match value == z {
            true => self.values.clone_from(&self.z),
            false => value.read(records, &mut self.values),
        }
    }

    /// Each point's position and value.
    pub fn points(&self) -> impl ExactSizeIterator<Item = (DVec3, f64)> {
        let positions = self.x.iter().zip(&self.y).zip(&self.z).map(|((&x, &y), &z)| DVec3::new(x, y, z));
        positions.zip(self.values.iter().copied())
    }

    /// Measures the points, and adds them to `rounding` if there is one.
    fn extent(&self, mut rounding: Option<&mut RoundingSurvey>) -> CloudExtent {
        let mut extent = CloudExtent::EMPTY;
        for (position, value) in self.points() {
            if !is_usable(position, value) {
                extent.skipped += 1;
                continue;
            }
            extent.bounds = extent.bounds.with(position);
            if let Some(rounding) = &mut rounding {
                rounding.add(position);
            }
        }
        extent
    }
}

/// Whether a point takes part. The others only keep their index.
#[inline]
pub(crate) fn is_usable(position: DVec3, value: f64) -> bool {
    // Zero times a number is zero, unless that is infinite or NaN.
    (position * 0.0).element_sum() == 0.0 && !value.is_nan()
}

/// What a whole pass over a file shows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Survey {
    pub extent: CloudExtent,
    pub count: u64,
    pub rounding: Rounding,
}

impl PointFile {
    /// The box around the points that can be drawn, and how many cannot. It takes one pass, the first time.
    pub fn extent(&self) -> Result<CloudExtent> {
        Ok(self.survey(|_| ())?.extent)
    }

    /// The number of points, skipped ones included. It comes from the same pass as [`Self::extent`].
    pub fn count(&self) -> Result<u64> {
        Ok(self.survey(|_| ())?.count)
    }

    /// `advance` gets the number of points of each block that is passed.
    pub(super) fn survey(&self, mut advance: impl FnMut(u64)) -> Result<Survey> {
        if let Some(&survey) = self.survey.get() {
            return Ok(survey);
        }
        let fields = self.point_fields();
        let is_f32 = fields[..3].iter().all(|field| field.scalar == Scalar::F32 && field.coding == Coding::Plain);
        let (mut extent, mut rounding) = (CloudExtent::EMPTY, RoundingSurvey::default());
        // The samples keep what earlier blocks put in them. Merging that again changes nothing, and a full one is fast.
        let count = self.pass(
            &fields,
            |records, (batch, part, sample): &mut (Batch, Option<CloudExtent>, RoundingSurvey)| {
                batch.read(fields, records);
                *part = Some(batch.extent((!is_f32).then_some(sample)));
            },
            |_, (batch, part, sample)| {
                rounding.merge(sample);
                advance(batch.x.len() as u64);
                extent = part.iter().copied().fold(extent, CloudExtent::union);
                Ok(ControlFlow::Continue(()))
            },
        )?;
        Ok(*self.survey.get_or_init(|| Survey { extent, count, rounding: rounding.rounding(extent.bounds) }))
    }
}
