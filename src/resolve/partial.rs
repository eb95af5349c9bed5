//! A frame of some of a job's points. Such frames merge in any order, to the frame of all the points.

use rayon::prelude::*;

use super::points::PointHit;
use super::rays::Rays;
use crate::raster::setup::Projection;
use crate::scene::PointRule;
use crate::scene::camera::Camera;

/// The best point so far in each pixel. Points are compared here by their real values and depths, so chunks need share
/// neither a type nor a scale, and their ids have 64 bits.
#[derive(Default)]
pub(crate) struct PartialFrame {
    rule: PointRule,
    /// Empty until there are points.
    winners: Vec<Option<Winner>>,
}

#[derive(Clone, Copy)]
struct Winner {
    hit: PointHit,
    /// The depth that it competed with, which is rounded otherwise than the hit's.
    depth: f32,
}

impl PartialFrame {
    pub const PIXEL_BYTES: usize = size_of::<Option<Winner>>();

    pub fn new(rule: PointRule) -> Self {
        Self { rule, winners: Vec::new() }
    }

    /// Lets the winners of one chunk compete. `hit` is asked for each, by its index in the chunk.
    pub fn push(
        &mut self,
        camera: &Camera,
        projection: &Projection,
        keys: &[u64],
        hit: impl Fn(usize) -> PointHit + Sync,
    ) {
        let rays = Rays::new(camera, projection);
        let winner = |&key: &u64| {
            (key != 0).then(|| Winner {
                hit: hit(!(key as u32) as usize),
                depth: rays.unscaled(f32::from_bits(!(key >> 32) as u32)),
            })
        };
        self.compete(keys.par_iter().map(winner));
    }

    pub fn merge(&mut self, other: Self) {
        self.compete(other.winners.into_par_iter());
    }

    fn compete(&mut self, offers: impl IndexedParallelIterator<Item = Option<Winner>>) {
        if self.winners.is_empty() {
            return self.winners.par_extend(offers);
        }
        let rule = self.rule;
        let merit = |winner: &Winner| match rule {
            PointRule::Max => winner.hit.value,
            PointRule::Min => -winner.hit.value,
            PointRule::Nearest => -f64::from(winner.depth),
        };
        let beats = |a: &Winner, b: &Winner| merit(a) > merit(b) || merit(a) == merit(b) && a.hit.id < b.hit.id;
        self.winners.par_iter_mut().zip(offers).with_min_len(1 << 12).for_each(|(held, offered)| {
            if offered.is_some_and(|offered| held.is_none_or(|held| beats(&offered, &held))) {
                *held = offered;
            }
        });
    }

    pub fn has_winner(&self) -> bool {
        self.winners.iter().any(Option::is_some)
    }

    pub fn is_empty(&self) -> bool {
        self.winners.is_empty()
    }

    #[inline]
    pub fn at(&self, pixel: usize) -> Option<PointHit> {
        self.winners.get(pixel)?.map(|winner| winner.hit)
    }
}
