//! Packing a cloud into clusters, and into tiers that let a frame skip most of them.
//!
//! With hundreds of points to a pixel, the best few percent of the values already fill the frame. Those points go into
//! tiers of their own, which are drawn first. A later cluster whose best value is below the weakest winner of every
//! tile that it touches cannot change the picture, and is never read.

use std::ops::Range;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::chunk::{Chunk, Cluster, Words};
use super::morton::{CODE_BITS, Morton, entry};
use crate::scene::{Bounds, Cloud, CloudData, Point, PointRule};

pub(crate) const CLUSTER_POINTS: usize = 1024;
/// At up to 20 bytes each, they stay under the least buffer limit. With residuals, half as many do.
const CHUNK_POINTS: usize = 8 * CLUSTER_POINTS;

/// The tiers before the last end at the best 1/32, 1/24, 1/16 and 1/8 of the points.
const TIER_ENDS: [usize; 4] = [32, 24, 16, 8];
/// A sort key has the tier above this many bits of the curve.
const CURVE_BITS: u32 = u32::BITS - TIERS.next_power_of_two().ilog2();
pub(crate) const TIERS: usize = TIER_ENDS.len() + 1;
const LAST_TIER: usize = TIERS - 1;
/// How many points, and how many runs of points, are sampled to learn what a cloud is like.
const SAMPLED_POINTS: usize = 1 << 16;
const SAMPLED_RUNS: usize = 63;
/// A cloud keeps its order if a typical run of points takes up less than this share of its volume.
const COMPACT_RUN: f32 = 0.01;

/// The cloud in tiers, or else in its own order.
pub(in crate::prepare) fn pack_cloud(cloud: &Cloud, sorted: bool, rule: PointRule) -> [Vec<Chunk>; TIERS] {
    if sorted { tiered(cloud, rule) } else { as_stored(cloud, rule) }
}

/// The cloud in one tier. Unless it has residuals, it stays where it lies, without a look at any point.
fn as_stored(cloud: &Cloud, rule: PointRule) -> [Vec<Chunk>; TIERS] {
    let mut tiers: [Vec<Chunk>; TIERS] = Default::default();
    let all = 0..cloud.0.points.len();
    tiers[LAST_TIER] = match cloud.0.residuals {
        None => runs(all, CHUNK_POINTS).map(|range| stored_chunk(cloud, range)).collect(),
        Some(_) => pack_in_order(&cloud.0, rule, all, 0),
    };
    tiers
}

/// Copies some of a cloud's points into clusters, beside their residuals. Their indices are counted from `first`.
pub(crate) fn pack_in_order(cloud: &CloudData, rule: PointRule, points: Range<usize>, first: usize) -> Vec<Chunk> {
    let chunk =
        |run: Range<usize>| gather(cloud, rule, &run.map(|index| entry(0, index - first)).collect::<Vec<_>>(), first);
    runs(points, chunk_length(cloud)).collect::<Vec<_>>().into_par_iter().map(chunk).collect()
}

fn chunk_length(cloud: &CloudData) -> usize {
    if cloud.residuals.is_some() { CHUNK_POINTS / 2 } else { CHUNK_POINTS }
}

fn tiered(cloud: &Cloud, rule: PointRule) -> [Vec<Chunk>; TIERS] {
    let sorter = Sorter::new(&cloud.0, rule);
    let mut tiers: [Vec<Chunk>; TIERS] = Default::default();
    let mut order: Vec<u64> = if cloud.0.residuals.is_none() && is_in_scan_order(&cloud.0) {
        // A scanner's order is better than ours: its neighbours share pixels. The bulk stays, and needs no indices.
        [.., tiers[LAST_TIER]] = as_stored(cloud, rule);
        tiers[LAST_TIER].par_iter_mut().flat_map_iter(|chunk| sorter.promote_from(chunk)).collect()
    } else {
        (0..cloud.0.points.len()).into_par_iter().map(|index| sorter.entry(index)).collect()
    };
    order.par_sort_unstable();
    for (tier, chunks) in tiers.iter_mut().enumerate() {
        let start_of = |tier: usize| order.partition_point(|&entry| entry >> (32 + CURVE_BITS) < tier as u64);
        let entries = &order[start_of(tier)..start_of(tier + 1)];
        chunks.par_extend(entries.par_chunks(chunk_length(&cloud.0)).map(|entries| gather(&cloud.0, rule, entries, 0)));
    }
    tiers
}

fn runs(all: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(length).map(move |start| start..all.end.min(start + length))
}

fn stored_chunk(cloud: &Cloud, range: Range<usize>) -> Chunk {
    Chunk { clusters: stored_clusters(range.clone()), words: Words::Points(cloud.clone(), range) }
}

/// Unmeasured clusters for the points with these indices, whose words are counted from the first of them.
pub(crate) fn stored_clusters(range: Range<usize>) -> Vec<Cluster> {
    let cluster = |run: Range<usize>| Cluster::unmeasured(4 * (run.start - range.start), run.len(), run.start as u32);
    runs(range.clone(), CLUSTER_POINTS).map(cluster).collect()
}

fn positions(points: &[Point]) -> impl Iterator<Item = Vec3> {
    points.iter().map(|point| Vec3::from(point.position))
}

/// The box around a sample of the stored positions. For choosing an order it serves as well as the whole box, is much
/// quicker to find, and seldom has a stray point in it.
pub(crate) fn typical_bounds(cloud: &CloudData) -> Bounds {
    let sample = cloud.points.iter().step_by((cloud.points.len() / SAMPLED_POINTS) | 1);
    sample.map(|point| Vec3::from(point.position).as_dvec3()).fold(Bounds::EMPTY, Bounds::with)
}

pub(crate) fn is_in_scan_order(cloud: &CloudData) -> bool {
    let whole = typical_bounds(cloud).size().as_vec3();
    let stride = (cloud.points.len() / CLUSTER_POINTS / SAMPLED_RUNS).max(1);
    let share_of_volume = |run: &[Point]| {
        let size = 2.0 * Vec3::from(Cluster::unmeasured(0, 0, 0).around(positions(run)).half_size);
        Vec3::select(whole.cmpgt(Vec3::ZERO), size / whole, Vec3::ONE).element_product()
    };
    let shares: Vec<f32> = cloud.points.chunks(CLUSTER_POINTS).step_by(stride).map(share_of_volume).collect();
    2 * shares.iter().filter(|&&share| share < COMPACT_RUN).count() > shares.len()
}

/// What decides the tier of a point.
pub(crate) struct Tiers<'a> {
    cloud: &'a CloudData,
    rule: PointRule,
    /// A point is in the first tier whose threshold its rank is above.
    pub thresholds: [u32; LAST_TIER],
}

impl<'a> Tiers<'a> {
    /// Multiplying by this spreads consecutive indices evenly over all ranks.
    pub const SCRAMBLER: u32 = 0x9E37_79B1;

    pub fn new(cloud: &'a CloudData, rule: PointRule) -> Self {
        let tiers = Self { cloud, rule, thresholds: [0; LAST_TIER] };
        let stride = (cloud.points.len() / SAMPLED_POINTS) | 1;
        let mut ranks: Vec<u32> = (0..cloud.points.len()).step_by(stride).map(|index| tiers.rank(index)).collect();
        ranks.sort_unstable_by(|a, b| b.cmp(a));
        Self { thresholds: TIER_ENDS.map(|share| ranks[ranks.len() / share]), ..tiers }
    }

    /// Depth is not known before there is a camera, so for `Nearest` the early tiers are an even sample.
    #[inline]
    fn rank(&self, index: usize) -> u32 {
        match self.rule {
            PointRule::Nearest => (index as u32).wrapping_mul(Self::SCRAMBLER),
            rule => self.cloud.value_type.rank(self.cloud.points[index].value, rule),
        }
    }
}

struct Sorter<'a> {
    cloud: &'a CloudData,
    tiers: Tiers<'a>,
    morton: Morton,
}

impl<'a> Sorter<'a> {
    fn new(cloud: &'a CloudData, rule: PointRule) -> Self {
        Self { cloud, tiers: Tiers::new(cloud, rule), morton: Morton::new(typical_bounds(cloud), DVec3::ZERO) }
    }

    #[inline]
    fn entry(&self, index: usize) -> u64 {
        let rank = self.tiers.rank(index);
        let tier = self.tiers.thresholds.iter().filter(|&&threshold| rank <= threshold).count() as u32;
        let code = self.morton.code(self.cloud.points[index].position.into());
        entry(tier << CURVE_BITS | code >> (CODE_BITS - CURVE_BITS), index)
    }

    /// Measures the clusters of a stored chunk, and gives the entries of its points that earlier tiers get copies of.
    fn promote_from(&self, chunk: &mut Chunk) -> Vec<u64> {
        let threshold = self.tiers.thresholds[LAST_TIER - 1];
        let mut promoted = Vec::new();
        for cluster in &mut chunk.clusters {
            let run = cluster.first_index as usize..(cluster.first_index + cluster.count) as usize;
            let elite = || run.clone().filter(|&index| self.tiers.rank(index) > threshold);
            let ranks = run.clone().map(|index| self.tiers.rank(index));
            // Where values follow position, as heights do, a copy of most of a run would only be drawn twice.
            let best_rank = if 2 * elite().count() > run.len() {
                ranks.max()
            } else {
                promoted.extend(elite().map(|index| self.entry(index)));
                ranks.filter(|&rank| rank <= threshold).max()
            };
            *cluster =
                Cluster { best_rank: best_rank.unwrap_or(0), ..cluster.around(positions(&self.cloud.points[run])) };
        }
        promoted
    }
}

/// Copies the points of `entries`, whose indices are counted from `first`, into clusters.
fn gather(cloud: &CloudData, rule: PointRule, entries: &[u64], first: usize) -> Chunk {
    let mut words = Vec::with_capacity(5 * entries.len());
    let mut points = Vec::with_capacity(CLUSTER_POINTS);
    let clusters = entries.chunks(CLUSTER_POINTS).map(|entries| {
        let indices = entries.iter().map(|&entry| entry as u32);
        if let Some(residuals) = &cloud.residuals {
            let padded = |[x, y, z]: [f32; 3]| [x, y, z, 0.0].map(f32::to_bits);
            words.extend(indices.clone().flat_map(|index| padded(residuals[first + index as usize])));
        }
        points.clear();
        points.extend(indices.clone().map(|index| cloud.points[first + index as usize]));
        let best_rank = points.iter().map(|point| cloud.value_type.rank(point.value, rule)).max();
        let cluster = Cluster::unmeasured(words.len(), entries.len(), Cluster::LISTED);
        words.extend_from_slice(bytemuck::cast_slice(&points));
        words.extend(indices);
        // The shader reads points as vectors, which are aligned to four words.
        words.resize(words.len().next_multiple_of(4), 0);
        Cluster { best_rank: best_rank.unwrap_or(0), ..cluster.around(positions(&points)) }
    });
    Chunk { clusters: clusters.collect(), words: Words::Own(words) }
}
