//! The winners of a stream, which outlive the chunks that they came in.

use rayon::prelude::*;

use super::PointHit;
use crate::scene::PointRule;

/// The best point so far in each pixel. Points are compared here by their real values, so chunks need not share a type,
/// and their ids have 64 bits.
#[derive(Default)]
pub(crate) struct Kept(Vec<Option<Winner>>);

#[derive(Clone, Copy)]
struct Winner {
    hit: PointHit,
    rank: u32,
}

impl Kept {
    /// Lets the winners of one chunk compete. `hit` is asked for those that it takes, by their index in the chunk.
    /// Chunks come in the order of their ids, so a later point must be strictly better.
    pub fn absorb(&mut self, keys: &[u64], rule: PointRule, hit: impl Fn(usize) -> PointHit + Sync) {
        self.0.par_extend(rayon::iter::repeat_n(None, keys.len() - self.0.len()));
        self.0.par_iter_mut().zip(keys).with_min_len(1 << 12).filter(|&(_, &key)| key != 0).for_each(|(kept, &key)| {
            let offered = Winner { hit: hit(!(key as u32) as usize), rank: (key >> 32) as u32 };
            let is_better = |held: Winner| match rule {
                PointRule::Max => offered.hit.value > held.hit.value,
                PointRule::Min => offered.hit.value < held.hit.value,
                PointRule::Nearest => offered.rank > held.rank,
            };
            if kept.is_none_or(is_better) {
                *kept = Some(offered);
            }
        });
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn at(&self, pixel: usize) -> Option<PointHit> {
        self.0.get(pixel)?.map(|winner| winner.hit)
    }
}
