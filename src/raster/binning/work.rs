//! The clusters that a frame has to draw.

use rayon::prelude::*;

use super::Primitive;
use crate::prepare::cluster::{Cluster, Part};
use crate::raster::setup::{Footprint, PixelRect, Splat, Transform, Viewport};

/// One instance of a cluster.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub cluster: &'a Cluster,
    /// The cluster's data, and whatever follows it.
    pub words: &'a [u32],
    pub transform: &'a Transform,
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
        transform: &'a Transform,
        cluster: &'a Cluster,
        chunk_words: &'a [u32],
    ) -> Option<Self> {
        let footprint: Footprint = cluster.footprint(viewport, transform, P::spread(viewport))?;
        Some(Self {
            cluster,
            words: &chunk_words[cluster.first_word as usize..],
            transform,
            tiles: footprint.pixels.tiles_in(viewport.window),
            best_rank: P::best_rank(viewport, &footprint, cluster),
        })
    }

    /// The tie of primitive `i`. `list` is where the cluster's indices begin, if it has them.
    #[inline(always)]
    pub(super) fn tie(&self, list: usize, i: usize) -> u32 {
        let first = self.cluster.first_index;
        self.transform.first_tie - if first == Cluster::LISTED { self.words[list + i] } else { first + i as u32 }
    }
}

/// Every instance of every cluster that is in view.
pub(crate) fn visible_work<'a, P: Primitive>(
    viewport: &Viewport,
    transforms: &'a [Transform],
    parts: impl IntoParallelIterator<Item = &'a Part>,
) -> Vec<Work<'a>> {
    let instances =
        parts.into_par_iter().flat_map(|part| part.instances.par_iter().map(move |&instance| (part, instance)));
    instances
        .flat_map(|(part, instance)| {
            part.chunks.par_iter().with_min_len(16).flat_map_iter(move |chunk| {
                let (transform, words) = (&transforms[instance as usize], chunk.words());
                chunk.clusters.iter().filter_map(move |cluster| Work::new::<P>(viewport, transform, cluster, words))
            })
        })
        .collect()
}

/// The clusters of a slice of points that belong to no scene.
pub(crate) fn stored_work<'a>(
    viewport: &Viewport,
    transform: &'a Transform,
    clusters: &'a [Cluster],
    words: &'a [u32],
) -> Vec<Work<'a>> {
    clusters.par_iter().filter_map(|cluster| Work::new::<Splat>(viewport, transform, cluster, words)).collect()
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

/// For each tile, a rank that every one of its pixels has reached. What is strictly below it there cannot win.
#[derive(Clone, Copy)]
pub(crate) struct Floors<'a> {
    pub ranks: &'a [u32],
    /// The floor of the whole window.
    pub lowest: u32,
    columns: usize,
}

impl<'a> Floors<'a> {
    pub fn new(ranks: &'a [u32], columns: usize) -> Self {
        Self { ranks, lowest: ranks.iter().copied().min().unwrap_or(0), columns }
    }

    /// Whether nothing of at most this rank can win in any of `tiles`.
    #[inline]
    pub fn hide(&self, tiles: PixelRect, best_rank: u32) -> bool {
        (tiles.top..=tiles.bottom).all(|row| {
            let floors = &self.ranks[row as usize * self.columns + tiles.left as usize..][..tiles.width()];
            floors.iter().all(|&floor| best_rank < floor)
        })
    }
}
