//! Axis-aligned boxes in f64, and the origin that geometry is stored relative to.

use glam::{BVec3, DAffine3, DVec3};
use rayon::prelude::*;

/// At this distance from its origin, arithmetic in f32 rounds by 1/256 of a unit, even if positions are exact.
pub(super) const FAR_REACH: f64 = 65536.0;

/// An axis-aligned box. It is empty until a finite point is added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    /// The box around the finite ones among `points`.
    pub fn of(points: impl ParallelIterator<Item = DVec3>) -> Self {
        points.fold(|| Self::EMPTY, Self::with).reduce(|| Self::EMPTY, Self::union)
    }

    /// This box grown to hold `point`, unless that is not finite.
    pub fn with(self, point: DVec3) -> Self {
        if point.is_finite() { self.union(Self { min: point, max: point }) } else { self }
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    pub fn centre(self) -> DVec3 {
        0.5 * self.min + 0.5 * self.max
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// The largest coordinate in the box, measured from `origin`, and 0 if it is empty.
    pub fn reach_from(self, origin: DVec3) -> f64 {
        if self.is_empty() { 0.0 } else { (self.min - origin).abs().max((self.max - origin).abs()).max_element() }
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), self.max, self.min))
    }

    /// The box around this one's transformed corners.
    pub fn transformed(self, transform: &DAffine3) -> Self {
        if self.is_empty() {
            return self;
        }
        self.corners().into_iter().map(|corner| transform.transform_point3(corner)).fold(Self::EMPTY, Self::with)
    }

    /// The point to subtract from coordinates in this box before they become f32.
    ///
    /// It is zero on an axis where the box is near zero anyway, which keeps the fine detail of a model that stands on
    /// a huge floor. Elsewhere it is a round number, so that subtracting it is exact.
    pub fn origin(self) -> DVec3 {
        if self.is_empty() {
            return DVec3::ZERO;
        }
        let extent = self.size().max_element();
        let step = extent.log2().floor().exp2();
        self.centre().map(|centre| match centre {
            _ if centre.abs() <= extent => 0.0,
            _ if step.is_normal() => (centre / step).round() * step,
            _ => centre,
        })
    }

    /// As [`Self::origin`], for coordinates that are f32 already: each is still an f32 once this is subtracted.
    pub fn exact_origin(self) -> DVec3 {
        let (origin, nearest) = (self.origin(), self.min.abs().min(self.max.abs()));
        // A coordinate below half of the origin would grow, and could lose its last bit.
        DVec3::select(origin.abs().cmpgt(2.0 * nearest), DVec3::ZERO, origin)
    }

    pub fn to_array(self) -> Option<[[f64; 3]; 2]> {
        (!self.is_empty()).then(|| [self.min.to_array(), self.max.to_array()])
    }
}

impl From<[[f64; 3]; 2]> for Bounds {
    fn from([a, b]: [[f64; 3]; 2]) -> Self {
        Self::EMPTY.with(a.into()).with(b.into())
    }
}
