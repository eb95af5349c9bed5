//! Cutting polygons into triangles.
//!
//! A polygon of n corners always gives n - 2 triangles, wound as it is.

use earcut::Earcut;
use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::faces::Faces;
use super::parts::join;
use crate::io::Parsed;

/// The most corners of a polygon that is not convex. Ear clipping takes quadratic time or worse on a tangled one.
const MAX_CONCAVE_CORNERS: usize = 20_000;
const FACES_PER_TASK: usize = 1 << 14;

/// The triangles, and the face of each unless every face is one triangle.
type Triangulation = (Vec<[u32; 3]>, Option<Vec<u32>>);

pub(super) fn all(faces: Faces, positions: &[[f64; 3]]) -> Parsed<Triangulation> {
    if faces.are_triangles() {
        let in_place = bytemuck::try_cast_vec(faces.corners);
        return Ok((in_place.unwrap_or_else(|(_, corners)| corners.as_chunks().0.to_vec()), None));
    }
    let cut_from = |first: usize| {
        let (mut cutter, mut triangles, mut owners) = (Cutter::default(), Vec::new(), Vec::new());
        for face in first..faces.len().min(first + FACES_PER_TASK) {
            let corners = &faces.corners[faces.range(face)];
            let cut = cutter.cut(corners, positions).map_err(|cause| format!("face {face} {cause}"))?;
            triangles.extend(cut.as_chunks().0.iter().map(|triangle| triangle.map(|corner| corners[corner])));
            owners.resize(triangles.len(), face as u32);
        }
        Ok((triangles, owners))
    };
    let parts: Vec<Parsed<_>> = (0..faces.len()).into_par_iter().step_by(FACES_PER_TASK).map(cut_from).collect();
    let mut parts = parts.into_iter().collect::<Parsed<Vec<_>>>()?;
    Ok((join(&mut parts, |part| &mut part.0), Some(join(&mut parts, |part| &mut part.1))))
}

/// Buffers that are kept from one polygon to the next.
#[derive(Default)]
struct Cutter {
    earcut: Earcut<f64>,
    /// The polygon in its own plane, counter-clockwise.
    outline: Vec<DVec2>,
    /// Three indices into `outline` for each triangle.
    triangles: Vec<usize>,
}

impl Cutter {
    fn cut(&mut self, corners: &[u32], positions: &[[f64; 3]]) -> Parsed<&[usize]> {
        let count = corners.len();
        self.triangles.clear();
        // A fan is what other tools make of a polygon that is not flat, so it is kept wherever it is right.
        if count <= 3 || !self.flatten(corners, positions) || self.is_a_fan() {
            self.triangles.extend((2..count).flat_map(|last| [0, last - 1, last]));
        } else if count <= MAX_CONCAVE_CORNERS {
            self.clip_ears();
        } else {
            return Err(format!("is concave and has {count} corners, and the limit is {MAX_CONCAVE_CORNERS}"));
        }
        Ok(&self.triangles)
    }

    /// Fills `outline`, unless the polygon has no plane.
    fn flatten(&mut self, corners: &[u32], positions: &[[f64; 3]]) -> bool {
        // From the first corner, so that survey coordinates lose nothing in the products.
        let at = |corner: usize| DVec3::from(positions[corners[corner] as usize]);
        let offset = |corner| at(corner) - at(0);
        let normal: DVec3 = (2..corners.len()).map(|last| offset(last - 1).cross(offset(last))).sum();
        if !normal.is_finite() || normal == DVec3::ZERO {
            return false;
        }
        // Dropping an axis, unlike a rotation, keeps corners that are in line exactly so.
        let axis = normal.abs().max_position();
        let (x, y) = ((axis + 1) % 3, (axis + 2) % 3);
        let (x, y) = if normal[axis] > 0.0 { (x, y) } else { (y, x) };
        self.outline.clear();
        self.outline.extend((0..corners.len()).map(offset).map(|point| DVec2::new(point[x], point[y])));
        true
    }

    /// Whether no triangle of the fan from the first corner is turned over.
    fn is_a_fan(&self) -> bool {
        (2..self.outline.len()).all(|last| turn(&self.outline, [0, last - 1, last]) >= 0.0)
    }

    fn clip_ears(&mut self) {
        let Self { earcut, outline, triangles } = self;
        earcut.earcut(outline.iter().map(DVec2::to_array), &[], triangles);
        for triangle in triangles.as_chunks_mut().0 {
            if turn(outline, *triangle) < 0.0 {
                triangle.reverse();
            }
        }
        // Earcut leaves out corners that are in line with their neighbours. Once vertices snap to the pixel grid they
        // are no longer in line, and without their slivers a crack would open towards the next face.
        let mut is_used = vec![false; outline.len()];
        triangles.iter().for_each(|&corner| is_used[corner] = true);
        let first = triangles.first().copied().unwrap_or(0);
        let mut last_used = first;
        for corner in (first..outline.len()).chain(0..first) {
            let sliver = [last_used, corner, (corner + 1) % outline.len()];
            if is_used[corner] {
                last_used = corner;
            } else if turn(outline, sliver) == 0.0 {
                triangles.extend(sliver);
            }
        }
        triangles.resize(3 * (outline.len() - 2), 0);
    }
}

/// Twice the area of a triangle, negative if it is clockwise.
fn turn(outline: &[DVec2], [a, b, c]: [usize; 3]) -> f64 {
    (outline[b] - outline[a]).perp_dot(outline[c] - outline[a])
}
