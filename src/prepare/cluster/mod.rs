//! Geometry packed for drawing: small, self-contained groups of primitives, each with a bounding box.
//!
//! A cluster is the unit of work and of culling on every back end. As it refers to nothing outside itself, geometry
//! can be cut between any two of them to fit a GPU's buffers. Nothing here depends on a camera.

mod cloud;
mod cutouts;
mod mesh;
mod morton;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use cloud::{CLUSTER_POINTS, TIERS, stored_clusters};
pub(crate) use cutouts::{Cutouts, StoredCutout};
use glam::Vec3;
pub(crate) use mesh::{CLUSTER_TRIANGLES, CLUSTER_VERTICES};

use crate::base::shared::shared_struct;
use crate::prepare::catalog::Catalog;
use crate::raster::setup::{Footprint, Transform, Viewport};
use crate::scene::Cloud;

/// No chunk is bigger than this, so that every buffer can hold one.
pub(crate) const MAX_CHUNK_BYTES: u64 = 256 << 10;

shared_struct! {
    /// The header of a cluster. Its data is a run of 32-bit words:
    ///
    /// - triangles: all x of its vertices, all y, all z; then per triangle three 8-bit vertex numbers in a word;
    /// - points: x, y, z and the value of each;
    /// - and last, if `first_index` is [`Cluster::LISTED`], each primitive's index in its mesh or cloud.
    pub(crate) struct Cluster {
        pub centre: [f32; 3],
        pub first_word: u32,
        /// Negative if the box has not been measured.
        pub half_size: [f32; 3],
        /// The number of primitives.
        pub count: u32,
        /// The index of the first primitive, if the others follow it.
        pub first_index: u32,
        /// Triangles only: the number of vertices.
        pub vertices: u32,
        /// Points only: none that must be drawn from here has a value of a higher rank.
        pub best_rank: u32,
        padding: u32,
    }
}

impl Cluster {
    pub const LISTED: u32 = u32::MAX;

    /// A cluster whose primitives are all drawn, wherever they are.
    pub fn unmeasured(first_word: usize, count: usize, first_index: u32) -> Self {
        let (first_word, count) = (first_word as u32, count as u32);
        Self { half_size: [-1.0; 3], first_word, count, first_index, best_rank: u32::MAX, ..Self::default() }
    }

    /// This cluster with the box around `positions`, which are finite.
    fn around(self, positions: impl Iterator<Item = Vec3>) -> Self {
        let (min, max) = positions.fold((Vec3::MAX, Vec3::MIN), |(min, max), at| (min.min(at), max.max(at)));
        let (centre, half_size) = (0.5 * min + 0.5 * max, 0.5 * max - 0.5 * min);
        Self { centre: centre.to_array(), half_size: half_size.to_array(), ..self }
    }

    /// This cluster, with its data this many words further on.
    pub fn moved_by(self, words: u32) -> Self {
        Self { first_word: self.first_word + words, ..self }
    }

    #[inline]
    pub fn footprint(&self, viewport: &Viewport, transform: &Transform, spread: i32) -> Option<Footprint> {
        Footprint::of(viewport, transform, self.centre.into(), self.half_size.into(), spread)
    }
}

/// Some clusters and the words that they point into.
pub(crate) struct Chunk {
    pub clusters: Vec<Cluster>,
    words: Words,
}

enum Words {
    Own(Vec<u32>),
    /// Points that are drawn right where the user has them.
    Points(Cloud, Range<usize>),
}

impl Chunk {
    pub fn words(&self) -> &[u32] {
        match &self.words {
            Words::Own(words) => words,
            Words::Points(cloud, range) => bytemuck::cast_slice(&cloud.0.points[range.clone()]),
        }
    }
}

/// Chunks of one mesh or cloud, and the drawables that show them.
pub(crate) struct Part {
    pub chunks: Vec<Chunk>,
    pub instances: Vec<u32>,
}

/// A whole scene in clusters.
pub(crate) struct Clustered {
    /// The triangles that are solid all over.
    pub meshes: Vec<Part>,
    pub cutouts: Arc<Cutouts>,
    /// Tiers of points, the likeliest winners first. What the earlier ones leave in a tile rules out later clusters.
    pub tiers: Vec<Vec<Part>>,
}

impl Clustered {
    /// Sorting makes clusters tight, and so frames faster, but takes as long as many frames do.
    pub fn new(catalog: &Catalog, sorted: bool) -> Self {
        let mut cutouts = Cutouts::default();
        let meshes = catalog.meshes.geometries.iter().map(|(mesh, instances)| {
            let taken = cutouts.take_from(&mesh.0, instances);
            Part { chunks: mesh::chunks(&mesh.0, sorted, &taken), instances: instances.clone() }
        });
        let meshes = meshes.collect();

        let mut tiers: [Vec<Part>; TIERS] = Default::default();
        for (cloud, instances) in &catalog.clouds.geometries {
            let chunks =
                if sorted { cloud::tiered(cloud, catalog.scene.rules.points) } else { cloud::as_stored(cloud) };
            for (tier, chunks) in tiers.iter_mut().zip(chunks).filter(|(_, chunks)| !chunks.is_empty()) {
                tier.push(Part { chunks, instances: instances.clone() });
            }
        }
        Self { meshes, cutouts: cutouts.into(), tiers: tiers.into_iter().filter(|tier| !tier.is_empty()).collect() }
    }
}
