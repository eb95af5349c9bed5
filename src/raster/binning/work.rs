//! The clusters that a frame has to draw.

use rayon::prelude::*;

use super::Primitive;
use crate::prepare::cluster::Cluster;
use crate::raster::setup::{Footprint, Mvp, PixelRect, Splat, Viewport};

/// One instance of a cluster.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub cluster: &'a Cluster,
    /// The words of the cluster's chunk.
    chunk_words: &'a [u32],
    pub mvp: &'a Mvp,
    /// The tiles that it can touch.
    pub tiles: PixelRect,
    /// None of its primitives has a higher rank.
    pub best_rank: u32,
}

impl<'a> Work<'a> {
    /// The work for a cluster of `chunk_words`, unless it is out of view.
    #[inline]
    pub fn new<P: Primitive>(
        viewport: &Viewport,
        mvp: &'a Mvp,
        cluster: &'a Cluster,
        chunk_words: &'a [u32],
    ) -> Option<Self> {
        let footprint =
            Footprint::of(viewport, mvp, cluster.centre.into(), cluster.half_size.into(), P::spread(viewport))?;
        Some(Self {
            cluster,
            chunk_words,
            mvp,
            tiles: footprint.pixels.tiles_in(viewport.window),
            best_rank: P::best_rank(viewport, &footprint, cluster),
        })
    }

    /// The cluster's data, and whatever follows it.
    #[inline(always)]
    pub(super) fn words(&self) -> &'a [u32] {
        &self.chunk_words[self.cluster.first_word as usize..]
    }

    /// The `count` words of its residuals, if it has any.
    #[inline(always)]
    pub(super) fn residuals(&self, count: usize) -> Option<&'a [f32]> {
        let end = self.cluster.first_word as usize;
        (self.mvp.has_residuals != 0).then(|| bytemuck::cast_slice(&self.chunk_words[end - count..end]))
    }

    /// The tie of primitive `i`. `list` is where the cluster's indices begin, if it has them.
    #[inline(always)]
    pub(super) fn tie(&self, list: usize, i: usize) -> u32 {
        let first = self.cluster.first_index;
        self.mvp.first_tie - if first == Cluster::LISTED { self.words()[list + i] } else { first + i as u32 }
    }
}

/// The clusters in view among those of points that belong to no scene. They come with the words that they point into.
pub(crate) fn loose_work<'a>(
    viewport: &Viewport,
    mvp: &'a Mvp,
    chunks: &[(&'a [Cluster], &'a [u32])],
) -> Vec<Work<'a>> {
    let of_chunk = |&(clusters, words): &(&'a [Cluster], _)| {
        clusters.par_iter().filter_map(move |cluster| Work::new::<Splat>(viewport, mvp, cluster, words))
    };
    chunks.par_iter().flat_map(of_chunk).collect()
}

/// Takes a wave off the front of `work`: as many clusters as `budget` pays for, and at least one.
pub(crate) fn next_wave<'w, 'a>(
    work: &mut &'w [Work<'a>],
    budget: usize,
    cost: impl Fn(&Work) -> usize,
) -> &'w [Work<'a>] {
    let mut spent = 0;
    let affordable = work.iter().take_while(|work| {
        spent += cost(work);
        spent <= budget
    });
    let (wave, rest) = work.split_at(affordable.count().max(1).min(work.len()));
    *work = rest;
    wave
}

/// The hierarchical Z buffer: for each tile, a rank that every one of its pixels has reached. What is strictly below it
/// there cannot win. For points the rank is their value, and serves just as well.
#[derive(Clone, Copy)]
pub(crate) struct HiZ<'a> {
    pub ranks: &'a [u32],
    /// The rank that the whole window has reached.
    pub lowest: u32,
    columns: usize,
}

impl<'a> HiZ<'a> {
    pub fn new(ranks: &'a [u32], columns: usize) -> Self {
        Self { ranks, lowest: ranks.iter().copied().min().unwrap_or(0), columns }
    }

    /// Whether nothing of at most this rank can win in any of `tiles`.
    #[inline]
    pub fn hide(&self, tiles: PixelRect, best_rank: u32) -> bool {
        (tiles.top..=tiles.bottom).all(|row| {
            let hi_z = &self.ranks[row as usize * self.columns + tiles.left as usize..][..tiles.width()];
            hi_z.iter().all(|&reached| best_rank < reached)
        })
    }
}
