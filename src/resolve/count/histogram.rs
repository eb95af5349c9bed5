//! The pixels of each face, vertex or point, and the views that show it. Twin of `shaders/histogram.wgsl`.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rayon::prelude::*;
use wgpu::BufferUsages;

use super::spans::{self, CountSettings, InstanceRange, KeyPlanes, Span};
use crate::error::Result;
use crate::gpu::commands::Commands;
use crate::gpu::kernels::Kernel;
use crate::gpu::layout::{MAX_VIEWS, Store};
use crate::gpu::{Batch, Dispatch, Gpu, Workspace};
use crate::prepare::{Instance, PreparedScene, PrimitiveKind};
use crate::raster::setup::PixelRect;
use crate::scene::{Geometry, MeshData};

pub(super) static KERNEL: Kernel = Kernel {
    declare: spans::declare,
    ..Kernel::new(
        "histogram",
        "histogram",
        &[Store::TriangleKeys, Store::PointKeys, Store::Counting, Store::CounterTable],
        &[Store::Histogram, Store::Seen],
    )
};

/// On a GPU, a counter is its pixels and its views, in 32 bits each.
const COUNTER_BYTES: usize = 8;
/// A thread takes this many counters, or triangles, at a time.
const TASK_LENGTH: usize = 1 << 16;

/// What has a counter. A point has one either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counted {
    Faces,
    Vertices,
}

impl Counted {
    fn counters_of(self, geometry: &Geometry) -> usize {
        match geometry {
            Geometry::Mesh(mesh) if self == Self::Vertices => mesh.0.source_count,
            _ => geometry.id_count() as usize,
        }
    }

    /// How many counters a pixel of the mesh adds to, or 0 if that is the one with its triangle's own number.
    fn entries(self, mesh: &MeshData) -> usize {
        if self == Self::Vertices { 3 } else { mesh.faces.is_some().into() }
    }

    /// One of those counters, among the mesh's own.
    fn entry(self, mesh: &MeshData, triangle: usize, entry: usize) -> u32 {
        match self {
            Self::Faces => mesh.face(triangle) as u32,
            Self::Vertices => {
                let vertex = mesh.triangles[triangle][entry];
                mesh.source_vertices.as_ref().map_or(vertex, |sources| sources[vertex as usize])
            }
        }
    }
}

/// The counters of a scene, on the host. Any number of threads can add to them at once.
pub(crate) struct Histogram {
    counted: Counted,
    /// The counters of each object. Instances share theirs.
    pub ranges: Vec<Range<usize>>,
    pub pixels: Vec<AtomicU64>,
    pub views: Vec<AtomicU32>,
}

impl Histogram {
    pub fn new(scene: &PreparedScene, counted: Counted) -> Self {
        let mut length = 0;
        let mut place = |geometry: &Geometry| {
            let start = length;
            length += counted.counters_of(geometry);
            (geometry.identity(), start..length)
        };
        let places: HashMap<_, _> = scene.source.geometries().into_iter().map(&mut place).collect();
        let ranges = scene.source.objects.iter().map(|object| places[&object.geometry.identity()].clone()).collect();
        Self { counted, ranges, pixels: zeros(length), views: zeros(length) }
    }

    /// Adds a view.
    pub fn add_keys(&self, keys: KeyPlanes) {
        let seen: Vec<AtomicU64> = zeros(self.pixels.len().div_ceil(64));
        let count = |counter: usize, pixels: usize| {
            self.pixels[counter].fetch_add(pixels as u64, Relaxed);
            let (word, bit) = (&seen[counter / 64], 1 << (counter % 64));
            if word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0 {
                self.views[counter].fetch_add(1, Relaxed);
            }
        };
        let add = |Span { instance, ties, .. }: Span| {
            let object = instance.object as usize;
            let first = self.ranges[object].start;
            for run in ties.chunk_by(|a, b| a == b) {
                let primitive = (!run[0] - instance.first_ordinal) as usize;
                match &keys.scene.source.objects[object].geometry {
                    Geometry::Cloud(_) => count(first + primitive, run.len()),
                    Geometry::Mesh(mesh) => (0..self.counted.entries(&mesh.0).max(1)).for_each(|entry| {
                        count(first + self.counted.entry(&mesh.0, primitive, entry) as usize, run.len())
                    }),
                }
            }
        };
        let frame = PixelRect::of_size(keys.size);
        (0..keys.strip_count()).into_par_iter().for_each(|strip| keys.for_each_span(strip, frame, add));
    }
}

fn zeros<T: Default + Send>(length: usize) -> Vec<T> {
    (0..length).into_par_iter().with_min_len(TASK_LENGTH).map(|_| T::default()).collect()
}

/// Counters on a GPU, which all batches of a call add to.
pub(crate) struct GpuHistogram<'h> {
    host: &'h Histogram,
    counters: wgpu::Buffer,
    /// The counters of each triangle, for the meshes whose triangles have any but their own.
    table: wgpu::Buffer,
    /// Where each mesh begins there.
    first_entries: Vec<u32>,
}

impl<'h> GpuHistogram<'h> {
    /// It can take this many pixels before a counter could overflow: each may count three times for one vertex.
    pub const MOST_PIXELS: usize = u32::MAX as usize / 3;

    /// Whether a GPU has room for the counters, and they are fewer bytes than the keys of so many pixels.
    pub fn suits(gpu: &Gpu, scene: &PreparedScene, host: &Histogram, pixels: usize) -> bool {
        let meshes = scene.meshes.geometries.iter().map(|mesh| mesh.data());
        let table_bytes: usize = meshes.map(|mesh| 4 * host.counted.entries(mesh) * mesh.triangles.len()).sum();
        let counters = host.pixels.len();
        let fits = table_bytes.max(counters * COUNTER_BYTES.max(MAX_VIEWS / 8)) as u64 <= gpu.buffer_limit;
        fits && counters > 0 && counters * COUNTER_BYTES + table_bytes <= pixels * size_of::<u64>()
    }

    /// Counters at zero.
    pub fn new(gpu: &Gpu, commands: &mut Commands, scene: &PreparedScene, host: &'h Histogram) -> Result<Self> {
        let (mut table, mut first_entries) = (Vec::<u32>::new(), Vec::new());
        for mesh in scene.meshes.geometries.iter().map(|mesh| mesh.data()) {
            let entries = host.counted.entries(mesh);
            first_entries.push(table.len() as u32);
            let places = (0..entries * mesh.triangles.len()).into_par_iter().with_min_len(TASK_LENGTH);
            table.par_extend(places.map(|place| host.counted.entry(mesh, place / entries, place % entries)));
        }
        let (bytes, usage) = (host.pixels.len() * COUNTER_BYTES, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let counters = gpu.guarded(|| Ok(gpu.buffer("pixel counts", bytes as u64, usage)))?;
        let table = commands.filled(gpu, "the counters of triangles", &[bytemuck::cast_slice(&table)])?;
        Ok(Self { host, counters, table, first_entries })
    }

    /// Records the counting of a batch, which must be finished: one that is drawn again would count twice.
    pub fn record(&self, workspace: &mut Workspace, batch: &Batch) -> Result<()> {
        let (counters, meshes) = (self.host.pixels.len(), &batch.scene().meshes.geometries);
        let describe = |kind: PrimitiveKind, instance: &Instance| {
            let (first, geometry) =
                (self.host.ranges[instance.object as usize].start as u32, instance.geometry as usize);
            match kind {
                PrimitiveKind::Points => InstanceRange::new(first, 0, 0),
                PrimitiveKind::Triangles => {
                    let entries = self.host.counted.entries(meshes[geometry].data());
                    InstanceRange::new(first, self.first_entries[geometry], entries as u32)
                }
            }
        };
        let groups = spans::write_settings(workspace, batch, CountSettings::new(counters, false), describe)?;
        let seen_bytes = 4 * counters * batch.lists.len().div_ceil(32);
        workspace.reserve(Store::Seen, seen_bytes as u64);
        workspace.clear(Store::Seen, seen_bytes);
        let borrowed = [(Store::Histogram, self.counters.slice(..)), (Store::CounterTable, self.table.slice(..))];
        workspace.run_with(Dispatch { kernel: &KERNEL, page: None, groups }, &borrowed);
        Ok(())
    }

    /// Adds its counts to the host's. After an error, none has been added.
    pub fn finish(&self, workspace: &mut Workspace) -> Result<()> {
        let mut counts = vec![[0_u32; 2]; self.host.pixels.len()];
        workspace.download(&self.counters, bytemuck::cast_slice_mut(&mut counts))?;
        let counters = (counts, &self.host.pixels, &self.host.views).into_par_iter().with_min_len(TASK_LENGTH);
        counters.filter(|([pixels, _], ..)| *pixels > 0).for_each(|([pixels, views], all_pixels, all_views)| {
            all_pixels.fetch_add(pixels.into(), Relaxed);
            all_views.fetch_add(views, Relaxed);
        });
        Ok(())
    }
}
