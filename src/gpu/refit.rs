//! New vertices on the GPU: uploading them, and refitting the meshlets and the normals that follow from them.
//!
//! All of it is written to the workspace and lasts for one batch. The meshes at rest are never changed, so any number
//! of threads can deform the same one.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::commands::Commands;
use super::copy::copy_on_gpu;
use super::device::Gpu;
use super::kernels::{Kernel, NORMALS, REFIT};
use super::layout::{ABSENT, BINDING_ALIGNMENT, Draw, REFITTED_MESHLET_WORDS, Store, VertexSet};
use super::resident::{ClusterBuffers, Page, Resident, draws};
use super::tuning::GROUP;
use super::workspace::{Dispatch, Workspace};
use crate::error::Result;
use crate::prepare::appearance::normals::edge_scale;
use crate::prepare::cluster::{Cluster, MESHLET_VERTICES};
use crate::prepare::{Deformed, PreparedScene, PrimitiveKind};
use crate::raster::DrawList;

/// One thread takes a whole fan, and its loops must stay short.
const LARGEST_FAN: u32 = 512;
const MOST_GROUPS: usize = 65535;

/// The distinct sets of vertices that a batch's views bring.
pub(crate) struct NewVertices<'a> {
    /// By geometry.
    sets: BTreeMap<usize, Vec<(Arc<Deformed<'a>>, VertexSet)>>,
    /// By the address of a set's `Deformed`.
    places: HashMap<usize, VertexSet>,
    /// Of the instances that any view deforms, each with its number of meshlets.
    instances: BTreeMap<usize, usize>,
    /// How many words the vertices take, and how many clusters, words and normals follow from them.
    totals: Totals,
}

#[derive(Default)]
struct Totals {
    vertex_words: usize,
    clusters: usize,
    cluster_words: usize,
    normals: usize,
}

impl<'a> NewVertices<'a> {
    /// Lays the sets out, unless there are none or they do not fit the device's buffers.
    pub(super) fn plan(gpu: &Gpu, lists: &[DrawList<'a>]) -> Option<Self> {
        let (sets, places, instances, totals) = Default::default();
        let mut new = Self { sets, places, instances, totals };
        for list in lists {
            for (instance, deformed) in &list.posed.deformed {
                new.add(&list.posed.scene, *instance, deformed);
            }
        }
        let table_bytes = new.sets.len() * BINDING_ALIGNMENT + new.places.len() * size_of::<VertexSet>();
        let most_bytes = table_bytes.max(4 * new.totals.vertex_words.max(new.totals.cluster_words));
        let most_sets = new.sets.values().map(Vec::len).max()?;
        (most_sets <= MOST_GROUPS && most_bytes as u64 <= gpu.buffer_limit).then_some(new)
    }

    fn add(&mut self, scene: &PreparedScene, instance: usize, deformed: &Arc<Deformed<'a>>) {
        let (meshlets, totals) = (scene.topology(deformed.geometry).meshlet_count, &mut self.totals);
        self.instances.insert(instance, meshlets);
        self.places.entry(Arc::as_ptr(deformed).addr()).or_insert_with(|| {
            let (words, has_residuals) = (3 * deformed.vertices.len(), deformed.vertices.residuals.is_some());
            let set = VertexSet {
                positions: totals.vertex_words as u32,
                residuals: if has_residuals { (totals.vertex_words + words) as u32 } else { ABSENT },
                first_cluster: totals.clusters as u32,
                first_word: totals.cluster_words as u32,
                first_normal: totals.normals as u32,
                edge_scale: edge_scale(&deformed.vertices),
            };
            totals.vertex_words += if has_residuals { 2 * words } else { words };
            totals.clusters += meshlets;
            totals.cluster_words += meshlets * refitted_words(has_residuals);
            totals.normals += 3 * scene.meshes.geometries[deformed.geometry].data().triangles.len();
            self.sets.entry(deformed.geometry).or_default().push((deformed.clone(), set));
            set
        });
    }

    /// Where one of the sets is.
    pub fn place_of(&self, deformed: &Arc<Deformed>) -> VertexSet {
        self.places[&Arc::as_ptr(deformed).addr()]
    }

    /// Records the upload and the refit, and returns the page that draws the refitted meshlets. `given` has those sets
    /// which are on the GPU already.
    pub(super) fn record(
        &self,
        workspace: &mut Workspace,
        (scene, resident): (&PreparedScene, &Resident),
        given: Option<&wgpu::Buffer>,
    ) -> Result<Page> {
        let gpu = workspace.gpu.clone();
        self.record_positions(workspace, given)?;
        workspace.replace(Store::VertexSets, "vertices", &[&self.table()])?;
        workspace.reserve(Store::RefittedClusters, (self.totals.clusters * size_of::<Cluster>()) as u64);
        workspace.reserve(Store::RefittedWords, 4 * self.totals.cluster_words as u64);

        self.run_for_each_mesh(workspace, &REFIT, |workspace, geometry| {
            let topology = scene.topology(geometry);
            if topology.meshlet_count == 0 {
                return Ok(None);
            }
            let chunks: Vec<_> = topology.chunks.iter().collect();
            let upload = || workspace.commands.upload(&gpu, |commands| ClusterBuffers::upload(&gpu, commands, &chunks));
            let ClusterBuffers { headers, words } = resident.mesh(geometry).topology.get_or_try(upload)?;
            Ok(Some(([headers.clone(), words.clone()], topology.meshlet_count)))
        })?;

        let runs = self.instances.iter().map(|(&instance, &meshlets)| (Draw::REFITTED, meshlets, instance as u32));
        let (draws, items) = draws(resident.item_count(PrimitiveKind::Triangles), runs);
        workspace.replace(Store::RefittedDraws, "objects", &[bytemuck::cast_slice(&draws)])?;
        let bind_group = gpu.page([
            workspace.buffer(Store::RefittedDraws).slice(..size_of_val(draws.as_slice()) as u64),
            workspace.buffer(Store::RefittedClusters).slice(..),
            workspace.buffer(Store::RefittedWords).slice(..),
        ]);
        Ok(Page { bind_group, items })
    }

    /// Brings each set to its place, from the host or from where it was gathered.
    fn record_positions(&self, workspace: &mut Workspace, given: Option<&wgpu::Buffer>) -> Result<()> {
        let mut sets: Vec<_> = self.sets.values().flatten().collect();
        sets.sort_unstable_by_key(|(_, set)| set.positions);
        workspace.reserve(Store::NewVertices, 4 * self.totals.vertex_words as u64);
        for run in sets.chunk_by(|(a, _), (b, _)| a.gathered_at.is_none() && b.gathered_at.is_none()) {
            let (first, place) = (&run[0].0, 4 * u64::from(run[0].1.positions));
            if let Some((word, gathered)) = first.gathered_at.zip(given) {
                let (target, start) = (workspace.buffer(Store::NewVertices).clone(), 4 * u64::from(word));
                copy_on_gpu(workspace, (gathered, start..start + 12 * first.vertices.len() as u64), (&target, place));
                continue;
            }
            let arrays = run.iter().map(|(deformed, _)| &deformed.vertices);
            let arrays = arrays.flat_map(|vertices| [Some(&*vertices.positions), vertices.residuals.as_deref()]);
            workspace.write(Store::NewVertices, place, arrays.flatten().map(bytemuck::cast_slice))?;
        }
        Ok(())
    }

    pub(super) fn item_count(&self) -> u32 {
        self.instances.values().sum::<usize>() as u32
    }

    /// Whether [`record_normals`](Self::record_normals) can do its work on this device.
    pub fn can_find_normals(&self, gpu: &Gpu, scene: &PreparedScene) -> bool {
        let fits = |words: usize| 4 * words as u64 <= gpu.buffer_limit;
        let mut all_fans = self.sets.keys().map(|&geometry| scene.meshes.geometries[geometry].fans());
        fits(self.totals.normals)
            && all_fans.all(|fans| fans.largest <= LARGEST_FAN && fits(fans.starts.len() + fans.corners.len()))
    }

    /// Records the smooth normals of every set, after [`record`](Self::record).
    pub fn record_normals(&self, workspace: &mut Workspace, scene: &PreparedScene, resident: &Resident) -> Result<()> {
        let gpu = workspace.gpu.clone();
        workspace.reserve(Store::NewNormals, 4 * self.totals.normals as u64);
        self.run_for_each_mesh(workspace, &NORMALS, |workspace, geometry| {
            let (mesh, fans) = (scene.meshes.geometries[geometry].data(), scene.meshes.geometries[geometry].fans());
            let upload = |commands: &mut Commands| {
                let fan_words = [bytemuck::cast_slice(&fans.starts), bytemuck::cast_slice(&fans.corners)];
                let triangles = [bytemuck::cast_slice(&mesh.triangles)];
                Ok([commands.filled(&gpu, "fans", &fan_words)?, commands.filled(&gpu, "faces", &triangles)?])
            };
            let buffers = resident.mesh(geometry).fans.get_or_try(|| workspace.commands.upload(&gpu, upload))?;
            Ok(Some((buffers.clone(), fans.starts.len().div_ceil(GROUP as usize))))
        })
    }

    /// The sets of each mesh, from a place where a binding can begin.
    fn table(&self) -> Vec<u8> {
        let mut table = Vec::new();
        for sets in self.sets.values() {
            table.extend(sets.iter().flat_map(|(_, set)| bytemuck::bytes_of(set)));
            table.resize(table.len().next_multiple_of(BINDING_ALIGNMENT), 0);
        }
        table
    }

    /// Runs a kernel once for each mesh, over all its sets. `inputs` gives two buffers of the mesh, and how many
    /// workgroups one set takes.
    fn run_for_each_mesh(
        &self,
        workspace: &mut Workspace,
        kernel: &'static Kernel,
        inputs: impl Fn(&mut Workspace, usize) -> Result<Option<([wgpu::Buffer; 2], usize)>>,
    ) -> Result<()> {
        let (mut pages, mut end) = (Vec::new(), 0);
        for (&geometry, sets) in &self.sets {
            let start = end;
            end += (sets.len() * size_of::<VertexSet>()).next_multiple_of(BINDING_ALIGNMENT) as u64;
            let Some(([first, second], groups)) = inputs(workspace, geometry)? else { continue };
            let table = workspace.buffer(Store::VertexSets).slice(start..end);
            let rows = groups.div_ceil(MOST_GROUPS);
            let page = workspace.gpu.page([table, first.slice(..), second.slice(..)]);
            pages.push((page, [groups.div_ceil(rows), rows, sets.len()]));
        }
        let dispatches = pages.iter().map(|(page, groups)| Dispatch { kernel, page: Some(page), groups: *groups });
        workspace.run(&dispatches.collect::<Vec<_>>());
        Ok(())
    }
}

/// The room that a refitted meshlet gets.
pub(super) fn refitted_words(has_residuals: bool) -> usize {
    REFITTED_MESHLET_WORDS + if has_residuals { 3 * MESHLET_VERTICES } else { 0 }
}
