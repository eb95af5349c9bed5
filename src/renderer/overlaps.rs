//! Telling from their boxes which objects of a view may be occluded, and which can be drawn together and not meet.

use std::ops::Range;

use glam::DVec3;

use crate::prepare::{Instance, PrimitiveKind};
use crate::raster::DrawList;
use crate::raster::setup::PixelRect;
use crate::scene::{Bounds, Geometry};

/// Boxes are compared on a grid of at most this many cells a side, whose cells have at least so many pixels a side.
const MOST_CELLS: usize = 128;
const LEAST_CELL: usize = 4;
/// Covers rounding and snapping, as a share of a distance.
const DISTANCE_MARGIN: f64 = 0.01;

/// An object that may be in view.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub object: usize,
    /// The pixels that it can touch.
    pub footprint: PixelRect,
    /// Bounds on how far along their rays its surfaces are. Points compete by more than that, so a cloud has none.
    nearest: f64,
    farthest: f64,
}

/// The objects that may be in view.
pub(super) fn candidates(list: &DrawList) -> Vec<Candidate> {
    let (posed, projection) = (&list.posed, &list.projection);
    let of_mesh = |(number, instance): (usize, &Instance)| {
        let bounds = Some(posed.vertices(number).bounds).filter(|bounds| !bounds.is_empty())?;
        let footprint = list.footprint(PrimitiveKind::Triangles, (instance.transform, bounds), 1)?.pixels;
        let seen = bounds.transformed(&(posed.camera.world_to_camera * instance.transform));
        let [nearest, farthest] = distances(seen, posed.camera.is_orthographic());
        Some(Candidate { object: instance.object as usize, footprint, nearest, farthest })
    };
    let of_cloud = |instance: &Instance| {
        let object = instance.object as usize;
        let Geometry::Cloud(cloud) = &posed.scene.source.objects[object].geometry else { return None };
        let bounds = Some(cloud.0.extent().bounds).filter(|bounds| !bounds.is_empty())?;
        let spread = projection.viewport.point_size / 2 + 1;
        let footprint = list.footprint(PrimitiveKind::Points, (instance.transform, bounds), spread)?.pixels;
        Some(Candidate { object, footprint, nearest: f64::MIN, farthest: f64::MAX })
    };
    let meshes = posed.instances(PrimitiveKind::Triangles).iter().enumerate().filter_map(of_mesh);
    meshes.chain(posed.instances(PrimitiveKind::Points).iter().filter_map(of_cloud)).collect()
}

/// The least and the greatest distance of a box in the camera's axes. It is taken from the eye, which orders the points
/// of a ray through any lens, unless the rays are parallel.
fn distances(seen: Bounds, is_orthographic: bool) -> [f64; 2] {
    if seen.is_empty() {
        return [f64::MIN, f64::MAX];
    }
    let farthest_corner = seen.min.abs().max(seen.max.abs()).length();
    let (nearest, farthest) = match is_orthographic {
        true => (seen.min.z, seen.max.z),
        false => (DVec3::ZERO.clamp(seen.min, seen.max).length(), farthest_corner),
    };
    [nearest - DISTANCE_MARGIN * farthest_corner, farthest + DISTANCE_MARGIN * farthest_corner]
}

/// A coarse grid over a frame.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    side: usize,
    columns: usize,
    count: usize,
}

impl Cells {
    pub fn new(size: [u32; 2]) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let side = width.max(height).div_ceil(MOST_CELLS).max(LEAST_CELL);
        Self { side, columns: width.div_ceil(side), count: width.div_ceil(side) * height.div_ceil(side) }
    }

    /// The cells that some pixels touch, a row at a time.
    fn rows(self, pixels: PixelRect) -> impl Iterator<Item = Range<usize>> {
        let [left, top, right, bottom] =
            [pixels.left, pixels.top, pixels.right, pixels.bottom].map(|pixel| pixel as usize / self.side);
        (top..=bottom).map(move |row| row * self.columns + left..row * self.columns + right + 1)
    }

    /// Keeps the candidates that another may hide a part of. Only what shows can hide anything, so `visible_box` gives
    /// the box around the pixels that an object has won.
    pub fn keep_occludable(self, candidates: &mut Vec<Candidate>, visible_box: impl Fn(usize) -> Option<PixelRect>) {
        // Each cell has the two nearest objects that may show in it, as one of them may be the one that is asked about.
        let mut occluders = vec![[(f64::INFINITY, usize::MAX); 2]; self.count];
        for &Candidate { object, nearest, .. } in &*candidates {
            for row in visible_box(object).into_iter().flat_map(|pixels| self.rows(pixels)) {
                for [first, second] in &mut occluders[row] {
                    if nearest < first.0 {
                        (*first, *second) = ((nearest, object), *first);
                    } else if nearest < second.0 {
                        *second = (nearest, object);
                    }
                }
            }
        }
        candidates.retain(|candidate| {
            let may_hide =
                |&(nearest, other): &(f64, usize)| other != candidate.object && nearest <= candidate.farthest;
            self.rows(candidate.footprint).any(|row| occluders[row].as_flattened().iter().any(may_hide))
        });
    }

    /// Sorts candidates into few groups, in each of which no two footprints overlap.
    pub fn separate(self, mut candidates: Vec<Candidate>) -> Vec<Vec<Candidate>> {
        // Small ones then fill the gaps that big ones leave.
        candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.footprint.area()));
        let mut groups: Vec<Vec<Candidate>> = Vec::new();
        // For every 64 groups, a word for each cell, with a bit for each group that has taken it.
        let mut taken: Vec<Vec<u64>> = Vec::new();
        for candidate in candidates {
            let rows = || self.rows(candidate.footprint);
            let first_free =
                |cells: &[u64]| rows().flat_map(|row| &cells[row]).fold(0, |all, cell| all | cell).trailing_ones();
            let free = taken.iter().map(|cells| first_free(cells)).enumerate().find(|&(_, bit)| bit < u64::BITS);
            let (word, bit) = free.unwrap_or_else(|| {
                taken.push(vec![0; self.count]);
                (taken.len() - 1, 0)
            });
            rows().for_each(|row| taken[word][row].iter_mut().for_each(|cell| *cell |= 1 << bit));
            match groups.get_mut(64 * word + bit as usize) {
                Some(group) => group.push(candidate),
                None => groups.push(vec![candidate]),
            }
        }
        groups
    }
}
