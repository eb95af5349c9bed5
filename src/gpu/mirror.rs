//! A copy of the host's meshlets on the GPU. With it, the CPU binner need not send their triangles in each frame.

use std::collections::HashMap;

use super::commands::Commands;
use super::device::Gpu;
use super::layout::Mirrored;
use crate::base::sync::share_out;
use crate::error::Result;
use crate::prepare::PackedScene;
use crate::raster::binning::Work;

/// A thread describes this many meshlets at a time.
const TASK_MESHLETS: usize = 512;

/// It is valid as long as the [`PackedScene`] that it was made of is kept.
#[derive(Default)]
pub(crate) struct Mirror {
    /// Each has the words of some chunks, end to end.
    pub(super) pages: Vec<wgpu::BindGroup>,
    /// By the address of a chunk's words on the host.
    places: HashMap<usize, Place>,
    /// The GPU memory that it takes.
    pub bytes: u64,
}

#[derive(Clone, Copy)]
struct Place {
    page: usize,
    first_word: u32,
}

impl Mirror {
    pub fn upload(gpu: &Gpu, commands: &mut Commands, packed: &PackedScene) -> Result<Self> {
        let chunks = packed.meshes.iter().flat_map(|chunks| chunks.iter().map(|chunk| chunk.words()));
        let (mut mirror, mut chunks) = (Self::default(), chunks.filter(|words| !words.is_empty()).peekable());
        while chunks.peek().is_some() {
            let (mut pieces, mut bytes) = (Vec::new(), 0);
            while let Some(words) = chunks.next_if(|&words| bytes + size_of_val(words) as u64 <= gpu.buffer_limit) {
                let place = Place { page: mirror.pages.len(), first_word: (bytes / 4) as u32 };
                mirror.places.insert(words.as_ptr().addr(), place);
                pieces.push(bytemuck::cast_slice(words));
                bytes += size_of_val(words) as u64;
            }
            let words = commands.filled(gpu, "meshlets", &pieces)?;
            // Of a page's three buffers, the kernel reads only the words.
            mirror.pages.push(gpu.page([words.slice(..); 3]));
            mirror.bytes += bytes;
        }
        Ok(mirror)
    }

    /// Cuts `work` into the meshlets of each chunk, with the chunk's place if it has been copied.
    fn by_chunk<'w, 'a>(&self, work: &'w [Work<'a>]) -> impl Iterator<Item = (Option<Place>, &'w [Work<'a>])> {
        let runs = work.chunk_by(|a, b| a.chunk_words.as_ptr() == b.chunk_words.as_ptr());
        runs.map(|run| (self.places.get(&run[0].chunk_words.as_ptr().addr()).copied(), run))
    }

    /// Writes what the GPU needs to set up `meshlets`, which are all of one page. They fill the queue from the slot of
    /// `first` on, and that also has their view and its first model-view-projection.
    pub(super) fn describe(&self, meshlets: &[Work], first: Mirrored, records: &mut [Mirrored]) {
        let (mut tasks, mut next_slot) = (Vec::new(), first.first_slot);
        for (meshlets, records) in meshlets.chunks(TASK_MESHLETS).zip(records.chunks_mut(TASK_MESHLETS)) {
            tasks.push((meshlets, records, next_slot));
            next_slot += meshlets.iter().map(|meshlet| u32::from(meshlet.count)).sum::<u32>();
        }
        share_out(tasks, |(meshlets, records, mut first_slot)| {
            let mut records = records.iter_mut();
            for (place, run) in self.by_chunk(meshlets) {
                let place = place.expect("only meshlets that have been copied are taken");
                for (Work { cluster, instance, .. }, record) in run.iter().zip(&mut records) {
                    *record = Mirrored {
                        first_word: place.first_word + cluster.first_word,
                        counts: cluster.count | cluster.vertices << 16,
                        first_index: cluster.first_index,
                        mvp: first.mvp + instance,
                        first_slot,
                        view: first.view,
                    };
                    first_slot += cluster.count;
                }
            }
        });
    }

    /// Moves the meshlets that the GPU can set up out of `work`, and returns those of each page. Those that may need
    /// clipping stay, as their pieces have no slots.
    pub(super) fn take_from<'a>(&self, work: &mut Vec<Work<'a>>) -> Vec<Vec<Work<'a>>> {
        let is_whole_run_copied = |(place, run): (Option<Place>, &[Work])| {
            place.is_some_and(|place| place.page == 0) && run.iter().all(|work| !work.may_need_clipping)
        };
        let mut by_page = vec![Vec::new(); self.pages.len()];
        // This is the usual case, and it needs no copy.
        if !work.is_empty() && self.by_chunk(work).all(is_whole_run_copied) {
            by_page[0] = std::mem::take(work);
        }
        for (place, run) in self.by_chunk(&std::mem::take(work)) {
            for &meshlet in run {
                match place.filter(|_| !meshlet.may_need_clipping) {
                    Some(place) => by_page[place.page].push(meshlet),
                    None => work.push(meshlet),
                }
            }
        }
        by_page
    }
}
