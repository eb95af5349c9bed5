//! Clusters that stay on the GPU, cut into pages that each fit a binding.

use std::ops::Range;
use std::sync::Arc;

use wgpu::BufferUsages;

use super::commands::Commands;
use super::device::Gpu;
use super::layout::Draw;
use crate::error::{Error, Result};
use crate::prepare::cluster::{Chunk, Cluster, Clustered, Cutouts, Part};

/// Some clusters, their data, and the draws that show them.
pub(super) struct Page {
    pub bind_group: wgpu::BindGroup,
    /// The instances of its clusters, numbered on through all pages of a layer.
    pub items: Range<u32>,
}

/// A scene on the GPU. Each layer is a list of tiers, and each tier a list of pages.
pub(crate) struct Resident {
    pub(super) meshes: Vec<Vec<Page>>,
    pub(super) clouds: Vec<Vec<Page>>,
    /// These stay on the host.
    pub(super) cutouts: Arc<Cutouts>,
    /// The GPU memory that it takes.
    pub bytes: u64,
}

impl Resident {
    pub fn upload(gpu: &Gpu, clustered: &Clustered) -> Result<Self> {
        let mut uploader = Uploader { gpu, commands: Commands::new(gpu), next_item: 0, bytes: 0 };
        gpu.guarded(|| {
            let meshes = vec![uploader.tier(&clustered.meshes)?];
            uploader.next_item = 0;
            let clouds = clustered.tiers.iter().map(|tier| uploader.tier(tier)).collect::<Result<_>>()?;
            gpu.wait(uploader.commands.submit(gpu)?)?;
            Ok(Self { meshes, clouds, cutouts: clustered.cutouts.clone(), bytes: uploader.bytes })
        })
    }
}

struct Uploader<'a> {
    gpu: &'a Gpu,
    commands: Commands,
    next_item: u32,
    bytes: u64,
}

/// A page that is being filled.
#[derive(Default)]
struct Draft<'a> {
    /// Runs of chunks that belong to one part, with that part's instances.
    runs: Vec<(&'a [Chunk], &'a [u32])>,
    word_bytes: u64,
    cluster_bytes: u64,
    draws: usize,
}

impl Uploader<'_> {
    fn tier(&mut self, parts: &[Part]) -> Result<Vec<Page>> {
        let limit = self.gpu.buffer_limit;
        let (mut pages, mut draft) = (Vec::new(), Draft::default());
        for part in parts {
            let mut rest = part.chunks.as_slice();
            while !rest.is_empty() {
                let has_room_for_draws = ((draft.draws + part.instances.len() + 1) * size_of::<Draw>()) as u64 <= limit;
                let fitting =
                    rest.iter().take_while(|chunk| has_room_for_draws && draft.make_room(chunk, limit)).count();
                if fitting == 0 && draft.runs.is_empty() {
                    let count = part.instances.len();
                    return Err(Error::Limit(format!("{count} instances do not fit a GPU buffer of {limit} bytes")));
                }
                if fitting > 0 {
                    draft.runs.push((&rest[..fitting], &part.instances));
                    draft.draws += part.instances.len();
                    rest = &rest[fitting..];
                }
                if !rest.is_empty() {
                    pages.extend(self.page(std::mem::take(&mut draft))?);
                }
            }
        }
        pages.extend(self.page(draft)?);
        Ok(pages)
    }

    fn page(&mut self, draft: Draft) -> Result<Option<Page>> {
        let (mut clusters, mut draws) = (Vec::<Cluster>::new(), Vec::new());
        let (first_item, mut first_word) = (self.next_item, 0);
        for &(chunks, instances) in &draft.runs {
            let first_cluster = clusters.len() as u32;
            for chunk in chunks {
                clusters.extend(chunk.clusters.iter().map(|cluster| cluster.moved_by(first_word)));
                first_word += chunk.words().len() as u32;
            }
            for &drawable in instances {
                draws.push(Draw { first_item: self.next_item, first_cluster, drawable });
                self.next_item += clusters.len() as u32 - first_cluster;
            }
        }
        if clusters.is_empty() {
            return Ok(None);
        }
        draws.push(Draw { first_item: self.next_item, ..Draw::default() });

        let words = draft.runs.iter().flat_map(|(chunks, _)| *chunks).map(|chunk| bytemuck::cast_slice(chunk.words()));
        let buffers = [
            self.filled("draws", size_of_val(draws.as_slice()) as u64, [bytemuck::cast_slice(&draws)])?,
            self.filled("clusters", size_of_val(clusters.as_slice()) as u64, [bytemuck::cast_slice(&clusters)])?,
            self.filled("cluster data", 4 * u64::from(first_word), words)?,
        ];
        Ok(Some(Page::new(self.gpu, &buffers, first_item..self.next_item)))
    }

    fn filled<'a>(
        &mut self,
        label: &str,
        bytes: u64,
        pieces: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<wgpu::Buffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let buffer = self.gpu.guarded(|| Ok(self.gpu.buffer(label, bytes, usage)))?;
        self.commands.write(self.gpu, &buffer, 0, pieces)?;
        self.bytes += bytes;
        Ok(buffer)
    }
}

impl Draft<'_> {
    /// Counts `chunk` in, if it fits.
    fn make_room(&mut self, chunk: &Chunk, limit: u64) -> bool {
        let word_bytes = self.word_bytes + size_of_val(chunk.words()) as u64;
        let cluster_bytes = self.cluster_bytes + size_of_val(chunk.clusters.as_slice()) as u64;
        let fits = word_bytes.max(cluster_bytes) <= limit;
        if fits {
            (self.word_bytes, self.cluster_bytes) = (word_bytes, cluster_bytes);
        }
        fits
    }
}

impl Page {
    /// The buffers hold the draws, the clusters and their data.
    pub fn new(gpu: &Gpu, buffers: &[wgpu::Buffer; 3], items: Range<u32>) -> Self {
        let entry = |i: usize| wgpu::BindGroupEntry { binding: i as u32, resource: buffers[i].as_entire_binding() };
        let descriptor =
            wgpu::BindGroupDescriptor { label: None, layout: &gpu.page_layout, entries: &[0, 1, 2].map(entry) };
        Self { bind_group: gpu.device.create_bind_group(&descriptor), items }
    }
}
