//! Clusters that stay on the GPU, cut into pages that each fit a binding.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::commands::Commands;
use super::device::Gpu;
use super::layout::Draw;
use super::mirror::Mirror;
use super::sort::{SortedPage, can_sort, sort_cloud};
use super::tuning::SORTED_POINTS;
use crate::base::profile::Probe;
use crate::base::sync::Lazy;
use crate::error::Result;
use crate::prepare::cluster::{Chunk, Cluster, TIERS};
use crate::prepare::{PackedCloud, PackedScene, PreparedScene, PrimitiveKind, Reused};

/// Where the clusters are that a GPU draws.
pub(crate) enum Residence {
    Device(Resident),
    /// On the host, from where each frame sends what it needs. The mirror may be empty.
    Host(PackedScene, Mirror),
}

/// The headers and the data of some clusters. Geometries share these buffers, and so do uploads.
pub(super) struct ClusterBuffers {
    pub headers: wgpu::Buffer,
    pub words: wgpu::Buffer,
}

/// Some of a geometry's clusters.
struct Span {
    buffers: Arc<ClusterBuffers>,
    clusters: Range<u32>,
}

pub(super) struct ResidentMesh {
    spans: Vec<Span>,
    /// What only views with new vertices need: the meshlets by their vertex numbers, and the fans and the triangles.
    pub topology: Lazy<ClusterBuffers>,
    pub fans: Lazy<[wgpu::Buffer; 2]>,
    /// What only vertices that are on the GPU need: where each of its own is among those.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code, reason = "only CUDA brings such vertices"))]
    pub sources: Lazy<wgpu::Buffer>,
}

/// What one dispatch can draw: the clusters of one pair of buffers, and the draws that show them.
pub(super) struct Page {
    pub bind_group: wgpu::BindGroup,
    /// The instances of its clusters, numbered on through all pages of their kind.
    pub items: Range<u32>,
}

/// A scene on the GPU.
pub(crate) struct Resident {
    geometries: PackedScene<ResidentMesh, [Vec<Span>; TIERS]>,
    /// By kind of primitive, the pages of each tier that has any. Meshes have one tier.
    tiers: [Vec<Vec<Page>>; 2],
    /// The GPU memory that it takes.
    pub bytes: u64,
}

impl Resident {
    /// Packs and uploads the geometries that an `earlier` upload does not have.
    pub fn upload(
        gpu: &Arc<Gpu>,
        commands: &mut Commands,
        scene: &PreparedScene,
        (sorted, probe): (bool, Probe),
        earlier: Option<(&PreparedScene, &Self)>,
    ) -> Result<Self> {
        let Reused { meshes, clouds } =
            PackedScene::reused(scene, earlier.map(|(scene, old)| (scene, &old.geometries)));
        let pack_mesh = |(i, old): (_, &Option<_>)| if old.is_some() { Vec::new() } else { scene.pack_mesh(i, sorted) };
        let new_meshes: Vec<_> = meshes.par_iter().enumerate().map(pack_mesh).collect();
        let spans = upload_parts(gpu, commands, new_meshes.iter().map(Vec::as_slice))?;
        let new_mesh = |spans| {
            let (topology, fans, sources) = Default::default();
            Arc::new(ResidentMesh { spans, topology, fans, sources })
        };
        let meshes = meshes.into_iter().zip(spans).map(|(old, spans)| old.unwrap_or_else(|| new_mesh(spans))).collect();

        let mut cloud_spans: Vec<[Vec<Span>; TIERS]> = clouds.iter().map(|_| Default::default()).collect();
        let mut new_clouds: Vec<PackedCloud> = clouds.iter().map(|_| Default::default()).collect();
        for geometry in (0..clouds.len()).filter(|&geometry| clouds[geometry].is_none()) {
            let cloud = &scene.clouds.geometries[geometry].cloud.0;
            let is_big = cloud.points.len() as u64 >= SORTED_POINTS.min(gpu.buffer_limit / 8);
            if sorted && (is_big || probe == Probe::EveryStage) && can_sort(cloud) {
                for page in sort_cloud(gpu, cloud, scene.source.rules.points)? {
                    let (clusters, SortedPage { tier, headers, words, .. }) = (0..page.clusters(), page);
                    cloud_spans[geometry][tier]
                        .push(Span { buffers: ClusterBuffers { headers, words }.into(), clusters });
                }
            } else {
                new_clouds[geometry] = scene.pack_cloud(geometry, sorted);
            }
        }
        for tier in 0..TIERS {
            let spans = upload_parts(gpu, commands, new_clouds.iter().map(|tiers| tiers[tier].as_slice()))?;
            cloud_spans.iter_mut().zip(spans).for_each(|(tiers, spans)| tiers[tier].extend(spans));
        }
        let clouds = clouds.into_iter().zip(cloud_spans).map(|(old, spans)| old.unwrap_or_else(|| spans.into()));
        Self::with_pages(gpu, commands, scene, PackedScene { meshes, clouds: clouds.collect() })
    }

    fn with_pages(
        gpu: &Gpu,
        commands: &mut Commands,
        scene: &PreparedScene,
        geometries: PackedScene<ResidentMesh, [Vec<Span>; TIERS]>,
    ) -> Result<Self> {
        let mut pager = Pager { gpu, commands, next_item: 0, bytes: 0 };
        let meshes = geometries.meshes.iter().map(|mesh| mesh.spans.as_slice());
        let meshes = vec![pager.pages(meshes.zip(&scene.meshes.instances_of))?];
        pager.next_item = 0;
        let tier = |tier: usize| {
            pager.pages(geometries.clouds.iter().map(|tiers| tiers[tier].as_slice()).zip(&scene.clouds.instances_of))
        };
        let mut tiers = [meshes, (0..TIERS).map(tier).collect::<Result<_>>()?];
        tiers.iter_mut().for_each(|tiers| tiers.retain(|pages| !pages.is_empty()));
        Ok(Self { bytes: pager.bytes, geometries, tiers })
    }

    pub(super) fn mesh(&self, geometry: usize) -> &ResidentMesh {
        &self.geometries.meshes[geometry]
    }

    pub(super) fn tiers(&self, kind: PrimitiveKind) -> &[Vec<Page>] {
        &self.tiers[kind as usize]
    }

    pub(super) fn item_count(&self, kind: PrimitiveKind) -> u32 {
        self.tiers(kind).iter().flatten().last().map_or(0, |page| page.items.end)
    }
}

impl ClusterBuffers {
    pub fn upload(gpu: &Gpu, commands: &mut Commands, chunks: &[&Chunk]) -> Result<Self> {
        let (mut headers, mut first_word) = (Vec::<Cluster>::new(), 0);
        for chunk in chunks {
            headers.extend(chunk.clusters.iter().map(|cluster| cluster.moved_by(first_word)));
            first_word += chunk.words().len() as u32;
        }
        let words: Vec<&[u8]> = chunks.iter().map(|chunk| bytemuck::cast_slice(chunk.words())).collect();
        Ok(Self {
            headers: commands.filled(gpu, "clusters", &[bytemuck::cast_slice(&headers)])?,
            words: commands.filled(gpu, "cluster data", &words)?,
        })
    }
}

/// Puts the chunks of several geometries into as few buffers as hold them, and returns the spans of each geometry.
fn upload_parts<'a>(
    gpu: &Gpu,
    commands: &mut Commands,
    parts: impl ExactSizeIterator<Item = &'a [Chunk]>,
) -> Result<Vec<Vec<Span>>> {
    let mut spans: Vec<Vec<Span>> = (0..parts.len()).map(|_| Vec::new()).collect();
    let chunks = parts.enumerate().flat_map(|(part, chunks)| chunks.iter().map(move |chunk| (part, chunk)));
    let mut chunks = chunks.filter(|(_, chunk)| !chunk.clusters.is_empty()).peekable();
    while chunks.peek().is_some() {
        let (mut word_bytes, mut header_bytes) = (0, 0);
        let mut fits = |(_, chunk): &(usize, &Chunk)| {
            word_bytes += size_of_val(chunk.words()) as u64;
            header_bytes += size_of_val(chunk.clusters.as_slice()) as u64;
            word_bytes.max(header_bytes) <= gpu.buffer_limit
        };
        let (owners, together): (Vec<usize>, Vec<&Chunk>) = std::iter::from_fn(|| chunks.next_if(&mut fits)).unzip();
        let (buffers, mut end) = (Arc::new(ClusterBuffers::upload(gpu, commands, &together)?), 0);
        for (part, chunk) in owners.into_iter().zip(together) {
            let start = end;
            end += chunk.clusters.len() as u32;
            match spans[part].last_mut().filter(|span| Arc::ptr_eq(&span.buffers, &buffers)) {
                Some(span) => span.clusters.end = end,
                None => spans[part].push(Span { buffers: buffers.clone(), clusters: start..end }),
            }
        }
    }
    Ok(spans)
}

/// Numbers the items of one kind of primitive, and writes down their draws.
struct Pager<'a> {
    gpu: &'a Gpu,
    commands: &'a mut Commands,
    next_item: u32,
    bytes: u64,
}

impl Pager<'_> {
    /// The pages for some geometries, each given by its spans and its instances.
    fn pages<'s>(&mut self, geometries: impl Iterator<Item = (&'s [Span], &'s Vec<u32>)>) -> Result<Vec<Page>> {
        let (mut by_buffers, mut places) = (Vec::<Vec<(&Span, u32)>>::new(), HashMap::new());
        for (span, instances) in geometries.flat_map(|(spans, instances)| spans.iter().map(move |s| (s, instances))) {
            let place = *places.entry(Arc::as_ptr(&span.buffers)).or_insert_with(|| {
                self.bytes += span.buffers.headers.size() + span.buffers.words.size();
                by_buffers.push(Vec::new());
                by_buffers.len() - 1
            });
            by_buffers[place].extend(instances.iter().map(|&instance| (span, instance)));
        }
        let most_draws = self.gpu.buffer_limit as usize / size_of::<Draw>() - 1;
        by_buffers.iter().flat_map(|shown| shown.chunks(most_draws)).map(|shown| self.page(shown)).collect()
    }

    fn page(&mut self, shown: &[(&Span, u32)]) -> Result<Page> {
        let runs = shown.iter().map(|&(span, instance)| (span.clusters.start, span.clusters.len(), instance));
        let (draws, items) = draws(self.next_item, runs);
        let draws = self.commands.filled(self.gpu, "draws", &[bytemuck::cast_slice(&draws)])?;
        (self.next_item, self.bytes) = (items.end, self.bytes + draws.size());
        let ClusterBuffers { headers, words } = &*shown[0].0.buffers;
        Ok(Page { bind_group: self.gpu.page([draws.slice(..), headers.slice(..), words.slice(..)]), items })
    }
}

/// The draws of a page, and its items. Each run is a first cluster, a number of clusters, and an instance.
pub(super) fn draws(first_item: u32, runs: impl Iterator<Item = (u32, usize, u32)>) -> (Vec<Draw>, Range<u32>) {
    let (mut draws, mut next_item) = (Vec::new(), first_item);
    for (first_cluster, count, instance) in runs {
        draws.push(Draw { first_item: next_item, first_cluster, instance });
        next_item += count as u32;
    }
    draws.push(Draw { first_item: next_item, ..Draw::default() });
    (draws, first_item..next_item)
}
