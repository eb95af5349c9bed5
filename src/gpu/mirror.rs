//! A copy of the host's meshlets on the GPU. With it, the CPU binner need not send their triangles in each frame.

use std::collections::HashMap;

use super::commands::Commands;
use super::device::Gpu;
use crate::error::Result;
use crate::prepare::PackedScene;
use crate::raster::binning::Work;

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
pub(super) struct Place {
    pub page: usize,
    pub first_word: u32,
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

    /// Where a meshlet's chunk is, if it has been copied.
    pub(super) fn place_of(&self, meshlet: &Work) -> Option<Place> {
        self.places.get(&meshlet.chunk_words.as_ptr().addr()).copied()
    }

    /// Cuts `work` into the meshlets of each chunk, with the chunk's place.
    pub(super) fn by_chunk<'w, 'a>(
        &self,
        work: &'w [Work<'a>],
    ) -> impl Iterator<Item = (Option<Place>, &'w [Work<'a>])> {
        let runs = work.chunk_by(|a, b| a.chunk_words.as_ptr() == b.chunk_words.as_ptr());
        runs.map(|run| (self.place_of(&run[0]), run))
    }

    /// Moves the meshlets that the GPU can set up out of `work`, and returns those of each page. Those that may need
    /// clipping stay, as their pieces have no slots.
    pub(super) fn take_from<'a>(&self, work: &mut Vec<Work<'a>>) -> Vec<Vec<Work<'a>>> {
        let is_whole_run_copied = |(place, run): (Option<Place>, &[Work])| {
            place.is_some_and(|place| place.page == 0) && run.iter().all(|work| !work.may_need_clipping)
        };
        let mut by_page = vec![Vec::new(); self.pages.len()];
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
