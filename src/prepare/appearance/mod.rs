//! What pictures need of a scene's meshes beyond what their files hold: smooth normals and mip maps.
//!
//! None of it depends on a camera. It is worked out for the first picture, so frames of ids and depth never pay for it.

mod mipmap;
mod normals;
pub(crate) mod srgb;
mod weld;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::Vec3;
pub(crate) use mipmap::{Level, Mipmap};
pub(crate) use normals::PackedNormal;
use rayon::prelude::*;

use crate::scene::{Material, Mesh, MeshData};

/// The sRGB colour of a surface that has none of its own.
const CLAY: [u8; 3] = [214, 206, 194];

/// The meshes of a scene, each with its instances, as the catalog lists them.
type Meshes = [(Mesh, Vec<u32>)];

#[derive(Default)]
pub(crate) struct Appearance {
    paints: OnceLock<Paints>,
    normals: OnceLock<Vec<Vec<PackedNormal>>>,
}

/// The materials of all meshes, ready to be sampled.
pub(crate) struct Paints {
    /// For each mesh, runs of triangles in order. The first starts at triangle 0.
    pub runs: Vec<Vec<Paint>>,
    pub mipmaps: Vec<Mipmap>,
}

/// The base colour of a run of triangles. Factor, texture and vertex colours multiply.
#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub first_triangle: u32,
    /// Linear.
    pub factor: Vec3,
    /// An index into [`Paints::mipmaps`].
    pub mipmap: Option<usize>,
}

impl Appearance {
    pub fn paints(&self, meshes: &Meshes) -> &Paints {
        self.paints.get_or_init(|| in_isolation(|| Paints::new(meshes)))
    }

    /// For each mesh, the normals of the three corners of each triangle.
    pub fn normals(&self, meshes: &Meshes) -> &[Vec<PackedNormal>] {
        let all = || meshes.par_iter().map(|(mesh, _)| normals::of_corners(&mesh.0)).collect();
        self.normals.get_or_init(|| in_isolation(all))
    }
}

impl Paints {
    fn new(meshes: &Meshes) -> Self {
        let (mut sources, mut indices) = (Vec::new(), HashMap::new());
        let mut paint = |mesh: &MeshData, first_triangle: u32, material: Option<&Material>| {
            let plain = if mesh.colors.is_some() { Vec3::ONE } else { srgb::decode(CLAY) };
            let Some(material) = material else { return Paint { first_triangle, factor: plain, mipmap: None } };
            let mipmap = material.texture.as_ref().filter(|_| mesh.uvs.is_some()).map(|texture| {
                let is_masked = material.alpha_cutoff.is_some();
                *indices.entry((Arc::as_ptr(texture), is_masked)).or_insert_with(|| {
                    sources.push((texture.clone(), is_masked));
                    sources.len() - 1
                })
            });
            // `max` drops a NaN.
            let factor = Vec3::from_slice(&material.factor).map(|channel| channel.max(0.0)).min(Vec3::ONE);
            Paint { first_triangle, factor, mipmap }
        };
        let runs = meshes.iter().map(|(mesh, _)| {
            let given = mesh.0.materials.iter().map(|(first, material)| (*first, material.as_ref()));
            [(0, None)].into_iter().chain(given).map(|(first, material)| paint(&mesh.0, first, material)).collect()
        });
        let runs = runs.collect();
        let mipmaps = sources.into_par_iter().map(|(texture, is_masked)| Mipmap::new(texture, is_masked)).collect();
        Self { runs, mipmaps }
    }

    pub fn of(&self, mesh: usize, triangle: usize) -> &Paint {
        let runs = &self.runs[mesh];
        &runs[runs.partition_point(|run| run.first_triangle as usize <= triangle) - 1]
    }
}

/// Runs parallel `work` on threads of its own, as many as the current pool has.
///
/// A rayon thread that waits takes on other jobs. Inside a `OnceLock`, such a job may be another view that needs the
/// same cell, and the thread would wait for itself.
pub(crate) fn in_isolation<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let Ok(pool) = threads.build() else { return work() };
    std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl std::fmt::Debug for Appearance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Appearance").finish_non_exhaustive()
    }
}
