//! Where a frame's primitives and its time went.

use std::time::{Duration, Instant};

/// Counts and times for one frame, from [`Renderer::profile`](crate::Renderer::profile).
///
/// Primitives are triangles and points together. Each piece of a clipped triangle counts as one.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "formats", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Profile {
    /// The primitives in the scene, instances included.
    pub primitives: u64,
    /// Those dropped before any pixel was tested: out of view, hidden, facing away, or between pixel centres.
    pub culled: u64,
    /// Those that were drawn directly, without bins.
    pub direct: u64,
    /// Those that went to the bins.
    pub binned: u64,
    /// The pairs of a tile and a primitive that the tile shader took, by its own count. 0 on the CPU back end.
    pub tile_entries: u64,
    /// The batches of at most 64 that it took them in.
    pub batches: u64,
    /// The longest list that it took for one tile.
    pub fullest_tile: u64,
    /// The most workgroups of the tile shader that were alive at once.
    #[cfg_attr(feature = "formats", serde(skip))]
    pub(crate) live_groups: u64,
    /// The stages in the order that they first ran. On a GPU without timestamps, only those of the host.
    pub stages: Vec<StageTime>,
}

/// The time that one stage of a frame took. The names are for people, and follow the renderer as it changes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "formats", derive(serde::Serialize))]
#[non_exhaustive]
pub struct StageTime {
    /// What the stage does.
    pub name: &'static str,
    /// Its time in milliseconds, over all the times that it ran.
    pub ms: f64,
}

impl Profile {
    /// Does `work`, and adds its time to a stage.
    pub(crate) fn time<T>(&mut self, name: &'static str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        self.add_time(name, started.elapsed());
        result
    }

    /// Adds the counts and the times of another part of the same frame.
    pub(crate) fn add(&mut self, part: Self) {
        self.direct += part.direct;
        self.binned += part.binned;
        self.tile_entries += part.tile_entries;
        self.batches += part.batches;
        self.fullest_tile = self.fullest_tile.max(part.fullest_tile);
        self.live_groups = self.live_groups.max(part.live_groups);
        part.stages.iter().for_each(|stage| self.add_time(stage.name, Duration::from_secs_f64(stage.ms / 1e3)));
    }

    pub(crate) fn add_time(&mut self, name: &'static str, time: Duration) {
        let ms = time.as_secs_f64() * 1e3;
        match self.stages.iter_mut().find(|stage| stage.name == name) {
            Some(stage) => stage.ms += ms,
            None => self.stages.push(StageTime { name, ms }),
        }
    }
}

/// What a GPU frame does besides drawing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probe {
    Nothing,
    Time,
    /// Counting takes atomics, which would spoil the times.
    Count,
    /// The frame is small, but takes the stages that only big ones need, so that they are checked too.
    EveryStage,
}
