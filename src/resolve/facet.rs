//! The triangle that a key names, and what follows from its corners. Twin of `shaders/resolve/facet.wgsl`.

use glam::{Vec2, Vec3};

use super::placement::Placement;
use crate::base::simd::prefetch;
use crate::prepare::{PosedScene, PrimitiveKind};
use crate::raster::setup::arithmetic::reciprocal;
use crate::raster::setup::{LEAST_AREA, Uvs, apply_rows};
use crate::scene::{MeshData, Vertices, usable_uv};

/// A normal whose largest coordinate has a lower exponent than this, or one as much too high, has no direction.
pub(super) const LEAST_NORMAL_EXPONENT: i32 = 32;

/// A mesh instance in one view. Neighbouring pixels mostly show the same one, so it is looked up once for them all.
#[derive(Clone, Copy)]
pub(super) struct MeshInView<'a> {
    pub instance: usize,
    pub mesh: &'a MeshData,
    pub vertices: &'a Vertices<'a>,
    pub is_deformed: bool,
    pub object: u32,
    pub first_id: u64,
    first_tie: u32,
    triangle_count: u32,
}

impl<'a> MeshInView<'a> {
    /// The instance that has the triangle with this tie.
    pub fn with_tie(posed: &'a PosedScene, tie: u32) -> Self {
        let instance = posed.scene.meshes.of_ordinal(!tie);
        let (record, mesh) = (&posed.instances(PrimitiveKind::Triangles)[instance], posed.mesh(instance).data());
        Self {
            instance,
            mesh,
            vertices: posed.vertices(instance),
            is_deformed: posed.deformation(instance).is_some(),
            object: record.object,
            first_id: posed.scene.source.objects[record.object as usize].first_id,
            first_tie: !record.first_ordinal,
            triangle_count: mesh.triangles.len() as u32,
        }
    }

    #[inline(always)]
    pub fn has(&self, tie: u32) -> bool {
        self.triangle(tie) < self.triangle_count
    }

    /// Starts to load the corners of its triangles among `ties`, which then come from memory together and not in turn.
    #[inline(always)]
    pub fn prefetch(&self, ties: impl Iterator<Item = u32> + Clone) {
        let triangles = ties.filter_map(|tie| self.mesh.triangles.get(self.triangle(tie) as usize));
        triangles.clone().for_each(|triangle| prefetch(triangle));
        for &vertex in triangles.flatten() {
            prefetch(self.vertices.positions.as_ptr().wrapping_add(vertex as usize));
        }
    }

    /// The index of the triangle with this tie, if the instance [has](Self::has) it.
    #[inline(always)]
    pub fn triangle(&self, tie: u32) -> u32 {
        self.first_tie.wrapping_sub(tie)
    }
}

pub(super) struct Facet<'a> {
    pub of: MeshInView<'a>,
    pub placement: &'a Placement,
    pub triangle: usize,
    pub vertices: [u32; 3],
    pub anchored: [Vec3; 3],
}

impl<'a> Facet<'a> {
    #[inline(always)]
    pub fn new(of: MeshInView<'a>, placement: &'a Placement, tie: u32) -> Self {
        let triangle = of.triangle(tie) as usize;
        let vertices = of.mesh.triangles[triangle];
        Self {
            of,
            placement,
            triangle,
            vertices,
            anchored: of.vertices.anchored_corners(vertices, placement.anchor.into()),
        }
    }

    #[inline(always)]
    pub fn in_clip_space(&self) -> [[f32; 3]; 3] {
        let [a, b, c] = self.anchored;
        let apply = |corner: Vec3| apply_rows(&self.placement.rows, corner.into());
        [apply(a), apply(b), apply(c)]
    }

    /// Those from its first corner, scaled to about one so that their products stay in range.
    #[inline(always)]
    pub fn edges(&self) -> [Vec3; 2] {
        let [to_b, to_c] = self.of.vertices.edges(self.vertices);
        let scale = reciprocal(to_b.abs().max(to_c.abs()).max_element().max(LEAST_AREA));
        [to_b * scale, to_c * scale]
    }

    /// The cross product of its [edges](Self::edges).
    #[inline(always)]
    pub fn plane(&self) -> Vec3 {
        let [to_b, to_c] = self.edges();
        to_b.cross(to_c)
    }

    /// Its vertices as the mesh's file or array counts them.
    #[inline(always)]
    pub fn corners(&self) -> [i64; 3] {
        let sources = self.of.mesh.source_vertices.as_ref();
        self.vertices.map(|vertex| sources.map_or(vertex, |sources| sources[vertex as usize]).into())
    }

    #[inline(always)]
    pub fn position(&self, weights: Vec3) -> Vec3 {
        Vec3::from(self.placement.base)
            + (Vec3::from(self.placement.base_residual) + interpolate(self.anchored, weights))
    }

    #[inline(always)]
    pub fn uvs(&self) -> Option<Uvs> {
        self.of.mesh.corner_uvs(self.triangle).map(|uvs| Uvs(uvs.map(Vec2::from)))
    }

    /// Those of one of the mesh's [sets](MeshData::uv_set), or zeros if it lacks that.
    #[inline(always)]
    pub fn uvs_of_set(&self, set: usize) -> Uvs {
        let of_corners = |all: &[[f32; 2]]| Uvs(self.vertices.map(|vertex| usable_uv(all[vertex as usize]).into()));
        self.of.mesh.uv_set(set).map(of_corners).unwrap_or_default()
    }

    /// The texture coordinates as the mesh's file or array has them.
    #[inline(always)]
    pub fn uv(&self, weights: Vec3) -> Vec2 {
        let Some(uv) = self.uvs().map(|uvs| uvs.at(weights)) else { return Vec2::NAN };
        if self.of.mesh.is_v_flipped { uv.with_y(1.0 - uv.y) } else { uv }
    }

    /// The normals that the mesh was given for its corners, unless it has been deformed since.
    #[inline(always)]
    pub fn given_normals(&self) -> Option<[Vec3; 3]> {
        let given = self.of.mesh.normals.as_ref().filter(|_| !self.of.is_deformed)?;
        Some(self.vertices.map(|vertex| given[vertex as usize].into()))
    }

    /// The unit normal of its plane in the world, on the side that is its front.
    #[inline(always)]
    pub fn face_normal(&self) -> Vec3 {
        self.world_normal(self.plane()).unwrap_or(Vec3::Z)
    }

    /// A stored normal in the world, of unit length.
    #[inline(always)]
    pub fn world_normal(&self, stored: Vec3) -> Option<Vec3> {
        let turned = self.placement.world_normal_rows.map(|row| Vec3::from_slice(&row).dot(stored));
        let exponent = turned.iter().fold(0, |most, x| most.max((x.to_bits() >> 23 & 0xFF).cast_signed()));
        // A power of two brings it to about one, and rounds nothing.
        let scaled = Vec3::from(turned) * f32::from_bits((254 - exponent).cast_unsigned() << 23);
        (LEAST_NORMAL_EXPONENT..=254 - LEAST_NORMAL_EXPONENT).contains(&exponent).then(|| scaled / scaled.length())
    }
}

/// What is the same at all three corners comes out exactly.
#[inline(always)]
pub(super) fn interpolate([a, b, c]: [Vec3; 3], weights: Vec3) -> Vec3 {
    a + ((b - a) * weights.y + (c - a) * weights.z)
}
