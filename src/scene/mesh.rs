//! Triangle meshes.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::{Bounds, Material, check_length};
use crate::error::{Error, Result};

/// An indexed triangle mesh. Clones share their data, and count as instances of one mesh in a
/// [`Scene`](crate::Scene).
///
/// ```
/// let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
/// let square = tilerast::Mesh::new(corners, [[0, 1, 2], [0, 2, 3]])?;
/// # Ok::<(), tilerast::Error>(())
/// ```
#[derive(Clone)]
pub struct Mesh(pub(crate) Arc<MeshData>);

#[derive(Clone)]
pub(crate) struct MeshData {
    /// What `positions` are relative to.
    pub origin: DVec3,
    pub positions: Vec<[f32; 3]>,
    /// Every index is below `positions.len()`: the shaders rely on it.
    pub triangles: Vec<[u32; 3]>,
    /// The box around the triangles that can be drawn, from the coordinates as they were given.
    pub bounds: Bounds,
    /// No triangle's box is bigger than this along any axis.
    pub largest_triangle: Vec3,
    /// How many triangles have a coordinate that is not finite.
    pub skipped: u64,
    /// The face of each triangle, never decreasing. Without it, every triangle is a face.
    pub faces: Option<Vec<u32>>,
    pub face_count: u64,
    /// Per vertex. A zero normal means that the vertex has none.
    pub normals: Option<Vec<[f32; 3]>>,
    /// Per vertex, sRGB.
    pub colors: Option<Vec<[u8; 3]>>,
    /// Per vertex.
    pub uvs: Option<Vec<[f32; 2]>>,
    /// Whether the file counts v from the bottom of a texture. `uvs` always count it from the top.
    pub is_v_flipped: bool,
    /// The number that each vertex has in its file, where a reader has copied or left out some.
    pub source_vertices: Option<Vec<u32>>,
    /// Runs of triangles, in order: the first triangle of each, and its material if it has one.
    pub materials: Vec<(u32, Option<Material>)>,
}

impl Mesh {
    /// A mesh from vertex positions and three vertex indices per triangle. Vectors are taken over without a copy.
    ///
    /// Triangles with a coordinate that is not finite keep their ids, and are not drawn.
    ///
    /// # Errors
    /// If an index is out of range.
    pub fn new(positions: impl Into<Vec<[f32; 3]>>, triangles: impl Into<Vec<[u32; 3]>>) -> Result<Self> {
        let (mut positions, triangles) = (positions.into(), triangles.into());
        let measures = measure(&positions, &triangles, |position| Vec3::from(position).as_dvec3())?;
        let origin = measures.bounds.origin();
        if origin != DVec3::ZERO {
            positions.par_iter_mut().for_each(|p| *p = (Vec3::from(*p).as_dvec3() - origin).as_vec3().to_array());
        }
        Ok(Self::assemble(positions, triangles, measures))
    }

    /// As [`Mesh::new`], for positions that need f64, such as survey coordinates.
    ///
    /// # Errors
    /// If an index is out of range, or the mesh is too wide for f32.
    pub fn from_f64(positions: &[[f64; 3]], triangles: impl Into<Vec<[u32; 3]>>) -> Result<Self> {
        let triangles = triangles.into();
        let measures = measure(positions, &triangles, DVec3::from)?;
        super::check_extent(measures.bounds)?;
        let origin = measures.bounds.origin();
        let positions = positions.par_iter().map(|&p| (DVec3::from(p) - origin).as_vec3().to_array()).collect();
        Ok(Self::assemble(positions, triangles, measures))
    }

    fn assemble(positions: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>, measures: Measures) -> Self {
        let Measures { bounds, largest, skipped } = measures;
        Self(Arc::new(MeshData {
            origin: bounds.origin(),
            face_count: triangles.len() as u64,
            positions,
            triangles,
            bounds,
            largest_triangle: largest.as_vec3(),
            skipped,
            faces: None,
            normals: None,
            colors: None,
            uvs: None,
            is_v_flipped: false,
            source_vertices: None,
            materials: Vec::new(),
        }))
    }

    /// This mesh with a normal for each vertex.
    ///
    /// # Errors
    /// If there are not as many normals as vertices.
    pub fn with_normals(mut self, normals: impl Into<Vec<[f32; 3]>>) -> Result<Self> {
        let normals = check_length(normals.into(), "normals", self.0.positions.len(), "vertices")?;
        self.data_mut().normals = Some(normals);
        Ok(self)
    }

    /// This mesh with an sRGB colour for each vertex.
    ///
    /// # Errors
    /// If there are not as many colours as vertices.
    pub fn with_colors(mut self, colors: impl Into<Vec<[u8; 3]>>) -> Result<Self> {
        let colors = check_length(colors.into(), "colours", self.0.positions.len(), "vertices")?;
        self.data_mut().colors = Some(colors);
        Ok(self)
    }

    pub(crate) fn data_mut(&mut self) -> &mut MeshData {
        Arc::make_mut(&mut self.0)
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Mesh({} vertices, {} triangles)", self.0.positions.len(), self.0.triangles.len())
    }
}

impl MeshData {
    /// The corners of a triangle, relative to `origin`.
    pub fn corners(&self, triangle: usize) -> [Vec3; 3] {
        let ([a, b, c], at) = (self.triangles[triangle], |vertex: u32| Vec3::from(self.positions[vertex as usize]));
        [at(a), at(b), at(c)]
    }

    pub fn face(&self, triangle: usize) -> u64 {
        self.faces.as_ref().map_or(triangle as u64, |faces| faces[triangle].into())
    }

    /// The triangles that can be drawn, placed by `transform`.
    pub fn placed_triangles(&self, transform: DAffine3) -> impl ParallelIterator<Item = [DVec3; 3]> {
        let placed = transform * DAffine3::from_translation(self.origin);
        (0..self.triangles.len())
            .into_par_iter()
            .map(move |triangle| self.corners(triangle).map(|corner| placed.transform_point3(corner.as_dvec3())))
            .filter(|corners| corners.iter().all(|corner| corner.is_finite()))
    }
}

#[derive(Clone, Copy)]
struct Measures {
    bounds: Bounds,
    largest: DVec3,
    skipped: u64,
}

impl Measures {
    const NONE: Self = Self { bounds: Bounds::EMPTY, largest: DVec3::ZERO, skipped: 0 };

    fn of([a, b, c]: [DVec3; 3]) -> Self {
        let bounds = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
        let is_finite = a.is_finite() && b.is_finite() && c.is_finite();
        if is_finite { Self { bounds, largest: bounds.size(), skipped: 0 } } else { Self { skipped: 1, ..Self::NONE } }
    }

    fn union(self, other: Self) -> Self {
        let (bounds, largest) = (self.bounds.union(other.bounds), self.largest.max(other.largest));
        Self { bounds, largest, skipped: self.skipped + other.skipped }
    }
}

/// Checks every index, and measures the triangles.
fn measure<P: Copy + Sync>(
    positions: &[P],
    triangles: &[[u32; 3]],
    widen: impl Fn(P) -> DVec3 + Sync,
) -> Result<Measures> {
    let out_of_range = |triangle: &[u32; 3]| triangle.iter().any(|&vertex| vertex as usize >= positions.len());
    if let Some(bad) = triangles.par_iter().position_first(out_of_range) {
        return Err(Error::Geometry(format!(
            "triangle {bad} has the vertex indices {:?}, out of range for {} vertices",
            triangles[bad],
            positions.len()
        )));
    }
    let each =
        triangles.par_iter().map(|triangle| Measures::of(triangle.map(|vertex| widen(positions[vertex as usize]))));
    Ok(each.reduce(|| Measures::NONE, Measures::union))
}
