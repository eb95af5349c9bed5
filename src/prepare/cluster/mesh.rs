//! Packing a mesh into clusters.

use std::ops::Range;

use glam::Vec3;
use rayon::prelude::*;

use super::morton::{Morton, entry};
use super::{Chunk, Cluster, Words};
use crate::scene::MeshData;

/// One for each thread of a workgroup.
pub(crate) const CLUSTER_TRIANGLES: usize = 128;
/// Likewise. A connected patch of 128 triangles has about 100.
pub(crate) const CLUSTER_VERTICES: usize = 128;
/// At up to 44 bytes each, they stay under `MAX_CHUNK_BYTES`.
const CHUNK_TRIANGLES: usize = 4096;

/// The triangles of `mesh` that can be drawn, but for the runs that are `left_out`.
pub(super) fn chunks(mesh: &MeshData, sorted: bool, left_out: &[Range<u32>]) -> Vec<Chunk> {
    let triangles = (0..mesh.triangles.len()).into_par_iter();
    if !sorted {
        let starts = triangles.step_by(CHUNK_TRIANGLES);
        let run = |start: usize| start as u32..mesh.triangles.len().min(start + CHUNK_TRIANGLES) as u32;
        return starts.map(|start| pack(mesh, left_out, run(start))).collect();
    }
    let morton = Morton::new(mesh.bounds, mesh.origin);
    let code = |triangle| morton.code(mesh.corners(triangle).into_iter().sum::<Vec3>() / 3.0);
    let mut order: Vec<u64> = triangles.map(|triangle| entry(code(triangle), triangle)).collect();
    order.par_sort_unstable();
    order
        .par_chunks(CHUNK_TRIANGLES)
        .map(|entries| pack(mesh, left_out, entries.iter().map(|&entry| entry as u32)))
        .collect()
}

fn pack(mesh: &MeshData, left_out: &[Range<u32>], triangles: impl ExactSizeIterator<Item = u32>) -> Chunk {
    let mut packer = Packer {
        mesh,
        clusters: Vec::new(),
        words: Vec::with_capacity(5 * triangles.len()),
        vertices: Vec::with_capacity(CLUSTER_VERTICES),
        corners: Vec::with_capacity(CLUSTER_TRIANGLES),
        indices: Vec::with_capacity(CLUSTER_TRIANGLES),
        recent: [0; RECENT_SLOTS],
    };
    let is_left_out = |triangle: &u32| {
        left_out.get(left_out.partition_point(|run| run.end <= *triangle)).is_some_and(|run| run.contains(triangle))
    };
    for triangle in triangles.filter(|triangle| !is_left_out(triangle)) {
        if mesh.skipped == 0 || mesh.corners(triangle as usize).into_iter().all(Vec3::is_finite) {
            packer.add(triangle);
        }
    }
    packer.close_cluster();
    Chunk { clusters: packer.clusters, words: Words::Own(packer.words) }
}

const RECENT_BITS: u32 = 12;
const RECENT_SLOTS: usize = 1 << RECENT_BITS;

struct Packer<'a> {
    mesh: &'a MeshData,
    clusters: Vec<Cluster>,
    words: Vec<u32>,
    /// The open cluster: its vertices as the mesh numbers them, and each triangle's packed corners and index.
    vertices: Vec<u32>,
    corners: Vec<u32>,
    indices: Vec<u32>,
    /// By a hash of a vertex, a guess at its place in `vertices`. A wrong guess only stores the vertex twice.
    recent: [u8; RECENT_SLOTS],
}

impl Packer<'_> {
    #[inline]
    fn add(&mut self, triangle: u32) {
        if self.corners.len() == CLUSTER_TRIANGLES || self.vertices.len() + 3 > CLUSTER_VERTICES {
            self.close_cluster();
        }
        let [a, b, c] = self.mesh.triangles[triangle as usize];
        let corners = [self.local_number(a), self.local_number(b), self.local_number(c), 0];
        self.corners.push(u32::from_le_bytes(corners));
        self.indices.push(triangle);
    }

    #[inline]
    fn local_number(&mut self, vertex: u32) -> u8 {
        let guess = &mut self.recent[(vertex.wrapping_mul(0x9E37_79B1) >> (32 - RECENT_BITS)) as usize];
        if self.vertices.get(usize::from(*guess)) != Some(&vertex) {
            *guess = self.vertices.len() as u8;
            self.vertices.push(vertex);
        }
        *guess
    }

    fn close_cluster(&mut self) {
        let Some(&first) = self.indices.first() else { return };
        let is_run = self.indices.windows(2).all(|pair| pair[1] == pair[0] + 1);
        let positions = || self.vertices.iter().map(|&vertex| Vec3::from(self.mesh.positions[vertex as usize]));
        let cluster =
            Cluster::unmeasured(self.words.len(), self.indices.len(), if is_run { first } else { Cluster::LISTED });
        self.clusters.push(Cluster { vertices: self.vertices.len() as u32, ..cluster.around(positions()) });

        for axis in 0..3 {
            self.words.extend(positions().map(|position| position[axis].to_bits()));
        }
        self.words.append(&mut self.corners);
        if !is_run {
            self.words.extend(&self.indices);
        }
        self.indices.clear();
        self.vertices.clear();
    }
}
