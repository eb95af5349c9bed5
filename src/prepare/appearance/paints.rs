//! Materials, ready to be sampled.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::mipmap::Mipmap;
use super::srgb;
use crate::scene::{Material, MeshData};

/// The sRGB colour of a surface that has none of its own.
const CLAY: [u8; 3] = [214, 206, 194];

/// The materials of all meshes of a scene.
pub(crate) struct Paints {
    /// For each mesh, runs of triangles in order. The first starts at triangle 0.
    pub runs: Vec<Vec<Paint>>,
    pub mipmaps: Vec<Arc<Mipmap>>,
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

impl Paints {
    /// Any of the `earlier` mip maps that suits is taken over.
    pub(in crate::prepare) fn new<'a>(meshes: impl Iterator<Item = &'a MeshData>, earlier: &[Arc<Mipmap>]) -> Self {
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
        let runs = meshes.map(|mesh| {
            let given = mesh.materials.iter().map(|(first, material)| (*first, material.as_ref()));
            [(0, None)].into_iter().chain(given).map(|(first, material)| paint(mesh, first, material)).collect()
        });
        let runs = runs.collect();
        let mipmaps = sources.into_par_iter().map(|(texture, is_masked)| {
            let known = earlier.iter().find(|old| Arc::ptr_eq(&old.texture, &texture) && old.is_masked == is_masked);
            known.cloned().unwrap_or_else(|| Mipmap::new(texture, is_masked).into())
        });
        Self { runs, mipmaps: mipmaps.collect() }
    }

    pub fn of(&self, mesh: usize, triangle: usize) -> &Paint {
        let runs = &self.runs[mesh];
        &runs[runs.partition_point(|run| run.first_triangle as usize <= triangle) - 1]
    }
}
