//! The positions of a mesh's vertices, whether it was built with them or a view brings them.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::dispatch;
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::bounds::Bounds;
use crate::base::simd::simd_level;

/// Positions keep their residuals if f32 would move one by more than this many units, or by more than this share of
/// the smallest triangle.
const MOST_LOSS: f64 = 1.0 / 4096.0;
const MOST_LOSS_PER_SIZE: f64 = 1.0 / 1024.0;
/// Fewer vertices than this are measured sooner than another thread wakes.
const VERTICES_PER_TASK: usize = 1 << 15;

/// Vertex `i` is at `origin + positions[i] + residuals[i]`, in its mesh's own coordinates.
#[derive(Clone)]
pub(crate) struct Vertices<'a> {
    pub origin: DVec3,
    pub positions: Cow<'a, [[f32; 3]]>,
    /// What rounding each position to f32 lost, where that is too much to do without.
    pub residuals: Option<Vec<[f32; 3]>>,
    /// A round position near the others. Drawing subtracts it first, which keeps the numbers small.
    pub anchor: Vec3,
    /// The box around the triangles that can be drawn, from the coordinates as they were given.
    pub bounds: Bounds,
    /// No triangle's box is bigger than this along any axis.
    pub largest_triangle: Vec3,
    /// How many triangles have a coordinate that is not finite.
    pub skipped: u64,
}

impl<'a> Vertices<'a> {
    /// Every index of `triangles` must be in range, here and in the other constructors.
    pub fn from_f32(positions: Cow<'a, [[f32; 3]]>, triangles: &[[u32; 3]]) -> Self {
        let measures = Measures::of(triangles, |vertex| Vec3::from(positions[vertex]).as_dvec3());
        Self::as_given(positions, measures)
    }

    /// As [`from_f32`](Self::from_f32), but without a look at the triangles where that can be spared. `used` holds the
    /// vertices that they refer to, in runs that are short enough to share out between threads.
    pub fn measured_quickly(positions: Cow<'a, [[f32; 3]]>, triangles: &[[u32; 3]], used: &[Range<usize>]) -> Self {
        let level = simd_level();
        let runs = used.par_iter().with_min_len(used.len() * VERTICES_PER_TASK / positions.len().max(1) + 1);
        let boxes = runs.map(|run| dispatch!(level, _simd => finite_box(&positions[run.clone()])));
        match boxes.try_reduce(|| Bounds::EMPTY, |a, b| Some(a.union(b))) {
            Some(bounds) => Self::as_given(positions, Measures { bounds, largest: bounds.size(), ..Measures::NONE }),
            None => Self::from_f32(positions, triangles),
        }
    }

    pub fn from_f64(exact: &[[f64; 3]], triangles: &[[u32; 3]]) -> Self {
        let measures = Measures::of(triangles, |vertex| exact[vertex].into());
        let origin = measures.bounds.origin();
        let from_origin = || exact.par_iter().with_min_len(1 << 12).map(|&position| DVec3::from(position) - origin);
        let losses = || {
            let loss = |position: DVec3| position - position.as_vec3().as_dvec3();
            from_origin().map(loss).map(|loss| if loss.is_finite() { loss } else { DVec3::ZERO })
        };
        let most_loss = losses().map(|loss| loss.abs().max_element()).reduce(|| 0.0, f64::max);
        let needs_residuals = most_loss > MOST_LOSS.min(MOST_LOSS_PER_SIZE * measures.smallest);
        let positions: Vec<_> = from_origin().map(|position| position.as_vec3().to_array()).collect();
        Self {
            origin,
            residuals: needs_residuals.then(|| losses().map(|loss| loss.as_vec3().to_array()).collect()),
            anchor: Vec3::ZERO,
            ..Self::as_given(positions.into(), measures)
        }
    }

    fn as_given(positions: Cow<'a, [[f32; 3]]>, Measures { bounds, largest, skipped, .. }: Measures) -> Self {
        Self {
            origin: DVec3::ZERO,
            positions,
            residuals: None,
            anchor: bounds.origin().as_vec3(),
            bounds,
            largest_triangle: largest.as_vec3(),
            skipped,
        }
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    /// The stored positions of a triangle's corners.
    #[inline(always)]
    pub fn corners(&self, [a, b, c]: [u32; 3]) -> [Vec3; 3] {
        let at = |vertex: u32| Vec3::from(self.positions[vertex as usize]);
        [at(a), at(b), at(c)]
    }

    /// The edges from a triangle's first corner to the other two.
    #[inline(always)]
    pub fn edges(&self, triangle: [u32; 3]) -> [Vec3; 2] {
        let [a, b, c] = self.corners(triangle);
        let Some(residuals) = &self.residuals else { return [b - a, c - a] };
        let [rest_a, rest_b, rest_c] = triangle.map(|vertex| Vec3::from(residuals[vertex as usize]));
        [(b - a) + (rest_b - rest_a), (c - a) + (rest_c - rest_a)]
    }

    /// A triangle's corners, measured from `anchor` and with their residuals, which is how they are drawn.
    #[inline(always)]
    pub fn anchored_corners(&self, triangle: [u32; 3], anchor: Vec3) -> [Vec3; 3] {
        let [a, b, c] = self.corners(triangle);
        let corners = [a - anchor, b - anchor, c - anchor];
        match &self.residuals {
            Some(residuals) => [0, 1, 2].map(|i| corners[i] + Vec3::from(residuals[triangle[i] as usize])),
            None => corners,
        }
    }
}

/// The box around some positions, unless one is not finite.
#[inline(always)]
fn finite_box(positions: &[[f32; 3]]) -> Option<Bounds> {
    // A multiple of three and of every vector's length, so that each lane stays with one axis.
    const LANES: usize = 48;
    let (mut low, mut high, mut zeros) = ([f32::MAX; LANES], [f32::MIN; LANES], [0.0; LANES]);
    let mut take = |coordinates: &[f32]| {
        for (lane, &x) in coordinates.iter().enumerate().take(LANES) {
            low[lane] = if x < low[lane] { x } else { low[lane] };
            high[lane] = if x > high[lane] { x } else { high[lane] };
            // Zero times a number is zero, unless that is infinite or NaN.
            zeros[lane] += 0.0 * x;
        }
    };
    let (whole, rest) = positions.as_flattened().as_chunks::<LANES>();
    for coordinates in whole {
        take(coordinates);
    }
    take(rest);
    let min = low.chunks(3).map(Vec3::from_slice).fold(Vec3::MAX, Vec3::min).as_dvec3();
    let max = high.chunks(3).map(Vec3::from_slice).fold(Vec3::MIN, Vec3::max).as_dvec3();
    zeros.iter().all(|&zero| zero == 0.0).then_some(Bounds { min, max })
}

/// What a pass over the triangles shows.
#[derive(Clone, Copy)]
struct Measures {
    bounds: Bounds,
    largest: DVec3,
    /// The longest side of the smallest box around a triangle that is more than a point.
    smallest: f64,
    skipped: u64,
}

impl Measures {
    const NONE: Self = Self { bounds: Bounds::EMPTY, largest: DVec3::ZERO, smallest: f64::INFINITY, skipped: 0 };

    fn of(triangles: &[[u32; 3]], position: impl Fn(usize) -> DVec3 + Sync) -> Self {
        let each = triangles.par_iter().map(|triangle| Self::of_one(triangle.map(|vertex| position(vertex as usize))));
        each.reduce(|| Self::NONE, Self::union)
    }

    fn of_one([a, b, c]: [DVec3; 3]) -> Self {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return Self { skipped: 1, ..Self::NONE };
        }
        let bounds = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
        let side = bounds.size().max_element();
        Self { bounds, largest: bounds.size(), smallest: if side > 0.0 { side } else { f64::INFINITY }, skipped: 0 }
    }

    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            largest: self.largest.max(other.largest),
            smallest: self.smallest.min(other.smallest),
            skipped: self.skipped + other.skipped,
        }
    }
}
