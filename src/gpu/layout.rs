//! What only the GPU's stages exchange, with the host and with each other.

use crate::base::shared::{Atomic, Counter, shared_struct};
use crate::raster::setup::Viewport;

shared_struct! {
    /// The settings of one round of dispatches.
    pub(super) struct Job {
        pub viewport: Viewport,
        /// The scaled depths at which the slabs of triangles end. Without occlusion culling, the first holds all.
        pub slab_ends: [f32; 2],
        pub clears_keys: u32,
        /// The instances of clusters to draw.
        pub first_item: u32,
        pub end_item: u32,
        pub queue_capacity: u32,
        pub clip_capacity: u32,
        pub list_capacity: u32,
        pub has_surface: u32,
        /// Not 0 while a frame is profiled.
        pub counts: u32,
        pub padding: [u32; 2],
    }
}

shared_struct! {
    /// What a round tells the host. Counters run on past the room that there is, so nothing is lost unnoticed.
    pub(super) struct Status {
        /// The primitives at the two ends of the queue.
        pub small: Counter,
        pub large: Counter,
        pub unclipped: Counter,
        /// The length of the longest list, if that is over the capacity.
        pub overfull: Counter,
        /// How often the floors stage has run.
        pub floors_found: Counter,
        /// The triangles that were drawn directly, while a frame is profiled.
        pub direct: Counter,
        padding: [u32; 2],
    }
}

shared_struct! {
    /// What shaders count while a frame is profiled.
    pub(super) struct Tally {
        pub entries: Atomic,
        pub batches: Atomic,
        pub fullest: Atomic,
        /// The points that were drawn directly.
        pub direct: Atomic,
        /// The tile shader's workgroups that are alive now, and the most that ever were.
        pub live: Atomic,
        pub most_live: Atomic,
    }
}

shared_struct! {
    /// A run of clusters, as one drawable shows them. It ends where the next begins.
    pub(super) struct Draw {
        pub first_item: u32,
        pub first_cluster: u32,
        pub drawable: u32,
    }
}

shared_struct! {
    /// A triangle that waits for the clipper, by its stored positions.
    pub(super) struct Unclipped {
        a: [f32; 3],
        tie: u32,
        b: [f32; 3],
        drawable: u32,
        c: [f32; 3],
        padding: u32,
    }
}

/// The bindings of group 0. Shaders know their numbers by these names, in capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binding {
    Job,
    Transforms,
    Bins,
    Queue,
    ClipQueue,
    Entries,
    Keys,
    Surface,
    Tally,
    Masks,
    Look,
    Picture,
}

impl Binding {
    pub const NAMES: [(Self, &str); 12] = [
        (Self::Job, "JOB"),
        (Self::Transforms, "TRANSFORMS"),
        (Self::Bins, "BINS"),
        (Self::Queue, "QUEUE"),
        (Self::ClipQueue, "CLIP_QUEUE"),
        (Self::Entries, "ENTRIES"),
        (Self::Keys, "KEYS"),
        (Self::Surface, "SURFACE"),
        (Self::Tally, "TALLY"),
        (Self::Masks, "MASKS"),
        (Self::Look, "LOOK"),
        (Self::Picture, "PICTURE"),
    ];
}

/// The transforms follow the job in one buffer, so that one copy brings both. No GPU asks for a wider alignment.
pub(super) const TRANSFORMS_OFFSET: u64 = 256;

/// The longest list that one dispatch takes for a tile. It bounds the work of a thread: lavapipe silently ends loops
/// after 65,535 rounds, and desktops reset a GPU that stays busy.
pub(super) const MAX_LIST: u32 = 8192;
/// Any one cluster fits in a list of this length, even with every triangle clipped to seven pieces.
pub(super) const CLUSTER_LIST: u64 = 1024;
