//! The normals that a mesh is lit with: its own, or else smooth ones that keep its creases.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, Vec3};
use rayon::prelude::*;

use super::weld;
use crate::scene::MeshData;

/// The cosine of 35°. Faces that differ by more meet in a crease, as those of an icosahedron do.
const CREASE: f32 = 0.819_152;
/// The cosine of half that angle: faces this close to their mean have no crease among them.
const HALF_CREASE: f32 = 0.953_717;
/// At the hub of a fan, each face is held against only this many of the others.
const MOST_NEIGHBOURS: usize = 64;
/// A bigger mesh that shares its vertices well is not searched for the few that it may repeat.
const ALWAYS_WELDED_TRIANGLES: usize = 1 << 20;
const NO_CORNER: u32 = u32::MAX;
const LEAST_TASK: usize = 1 << 12;

/// A direction as three signed 10-bit numbers, which is good to a tenth of a degree. All zeros stand for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct PackedNormal(u32);

impl PackedNormal {
    /// The length of an unpacked normal.
    pub const SCALE: f32 = 511.0;

    #[inline]
    fn new(direction: Vec3) -> Self {
        // The offset makes the numbers positive, where a cast rounds down.
        let rounded = (direction.normalize_or_zero() * Self::SCALE + 512.5).as_ivec3() - 512;
        let bits = rounded.as_uvec3() & 0x3FF;
        Self(bits.x | bits.y << 10 | bits.z << 20)
    }

    #[inline]
    pub fn unpack(self) -> Vec3 {
        let bits = self.0.cast_signed();
        (IVec3::new(bits << 22, bits << 12, bits << 2) >> 22i32).as_vec3()
    }
}

/// The normals of the three corners of each triangle, in the mesh's own space.
pub(super) fn of_corners(mesh: &MeshData) -> Vec<PackedNormal> {
    let Some(given) = &mesh.normals else { return smooth(mesh) };
    let none = PackedNormal::default();
    let given: Vec<_> = given.par_iter().map(|&normal| PackedNormal::new(normal.into())).collect();
    let corners = mesh.triangles.as_flattened().par_iter().with_min_len(LEAST_TASK);
    let mut normals: Vec<_> = corners.map(|&vertex| given[vertex as usize]).collect();
    if normals.contains(&none) {
        let gaps = normals.iter_mut().zip(smooth(mesh)).filter(|(normal, _)| **normal == none);
        gaps.for_each(|(normal, smooth)| *normal = smooth);
    }
    normals
}

/// Gives each corner the mean, by area, of the faces around its vertex that are not across a crease from its own.
fn smooth(mesh: &MeshData) -> Vec<PackedNormal> {
    let vertices = mesh.triangles.as_flattened();
    if vertices.len() >= NO_CORNER as usize {
        return vec![PackedNormal::default(); vertices.len()];
    }
    // A closed mesh has half as many vertices as triangles.
    let is_well_shared = mesh.uvs.is_none() && 5 * mesh.positions.len() < 3 * mesh.triangles.len();
    let welded = (mesh.triangles.len() <= ALWAYS_WELDED_TRIANGLES || !is_well_shared)
        .then(|| weld::representatives(&mesh.positions));

    // The corners at each vertex form a linked list. Once that is read, each link makes way for its corner's normal.
    let heads: Vec<_> = (0..mesh.positions.len()).into_par_iter().map(|_| AtomicU32::new(NO_CORNER)).collect();
    let link = |(corner, &vertex): (usize, &u32)| {
        let vertex = welded.as_ref().map_or(vertex, |welded| welded[vertex as usize]);
        AtomicU32::new(heads[vertex as usize].swap(corner as u32, Relaxed))
    };
    let links: Vec<_> = vertices.par_iter().enumerate().with_min_len(LEAST_TASK).map(link).collect();

    // Areas go with the square of the size, and would leave f32's range in a very large or very small mesh.
    let scale = mesh.bounds.size().max_element().recip() as f32 * 1024.0;
    heads.par_iter().with_min_len(LEAST_TASK).for_each_init(Vec::new, |fan, head| {
        fan.clear();
        let mut corner = head.load(Relaxed);
        while corner != NO_CORNER {
            fan.push(Face::at(mesh, corner, scale));
            corner = links[corner as usize].load(Relaxed);
        }
        // The threads decide the order of a list, and must not decide how its sums round.
        fan.sort_unstable_by_key(|face| !face.corner);
        blend(fan, |corner, normal| links[corner as usize].store(normal.0, Relaxed));
    });
    links.into_iter().map(|link| PackedNormal(link.into_inner())).collect()
}

/// A triangle, as one of its corners has it.
struct Face {
    corner: u32,
    /// Its normal, as long as it is large.
    area: Vec3,
    length: f32,
}

impl Face {
    #[inline]
    fn at(mesh: &MeshData, corner: u32, scale: f32) -> Self {
        let [a, b, c] = mesh.corners(corner as usize / 3);
        let area = ((b - a) * scale).cross((c - a) * scale);
        match area.length() {
            length if length.is_finite() => Self { corner, area, length },
            _ => Self { corner, area: Vec3::ZERO, length: 0.0 },
        }
    }
}

/// Finds the normal of each corner around one vertex.
#[inline]
fn blend(fan: &[Face], mut store: impl FnMut(u32, PackedNormal)) {
    let mean = fan.iter().map(|face| face.area).sum::<Vec3>().normalize_or_zero();
    if fan.iter().all(|face| face.area.dot(mean) >= HALF_CREASE * face.length) {
        let normal = PackedNormal::new(mean);
        return fan.iter().for_each(|face| store(face.corner, normal));
    }
    for face in fan {
        // A neighbour that is wound the other way still belongs to the same surface.
        let share = |other: &Face| match other.area.dot(face.area) {
            agreement if agreement.abs() > CREASE * face.length * other.length => other.area * agreement.signum(),
            _ => Vec3::ZERO,
        };
        let neighbours = fan.iter().step_by(fan.len().div_ceil(MOST_NEIGHBOURS));
        store(face.corner, PackedNormal::new(neighbours.map(share).sum()));
    }
}
