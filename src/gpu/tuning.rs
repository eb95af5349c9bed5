//! Every number that is chosen for speed. None of them can change a pixel.

use std::time::Duration;

/// Room for a batch. In `study occupancy` on an H100, no size beats it with either binner. Less splits a batch
/// into parts, and from 8 KiB workgroups are kept off a multiprocessor.
pub const DEFAULT_GROUPSHARED: u32 = 4096;

/// The threads of a workgroup, in the stages that have no natural size.
pub const GROUP: u32 = 256;
/// The clipper's threads take many registers.
pub const CLIP_GROUP: u32 = 64;

/// A triangle whose box is at most this many pixels a side is drawn directly. It cannot be over 30, or the spans
/// of `shaders/parts/small_triangle.wgsl` would not be exact.
pub const DIRECT_SIDE: i32 = 24;
/// A box of more pixels than this goes to a team of threads.
pub const SOLO_PIXELS: i32 = 42;
/// A team's threads lie side by side, so that their atomics share a 32-byte sector of the cache.
pub const TEAM: u32 = 4;
/// Bigger points go through the bins.
pub const DIRECT_POINT_SIZE: i32 = 4;
/// With up to this many triangles for each tile, they all go through the bins.
pub const FEW_TRIANGLES: u64 = 2;
/// Without 64-bit atomics, drawing directly takes two passes. With fewer primitives for each tile, the bins are faster.
pub const TWO_PASS_DENSITY: u64 = 32;

/// A workgroup takes up to this many clusters, once there are enough for `WANTED_GROUPS`. A GPU starts only about one
/// workgroup per clock, which a million clusters would feel.
pub const MAX_GROUP_ITEMS: u32 = 64;
pub const WANTED_GROUPS: u32 = 6144;
/// The same where nearly all clusters will be culled.
pub const CULLING_GROUPS: u32 = 2048;

/// A workgroup of the select stage takes this many clusters at a time. It cannot be over 8.
pub const SELECT_GROUP_ITEMS: u32 = 4;

/// With this many triangles, occlusion culling repays the extra dispatches that it takes.
pub const OCCLUSION_TRIANGLES: u64 = 8 << 20;
/// Where the slabs end, as shares of the scene's depth. What is visible is mostly near the front.
pub const SLAB_ENDS: [f32; 2] = [0.22, 0.45];
/// A cluster that touches more tiles than this is drawn without a look at their hi-Z. One thread takes that
/// look, and a whole workgroup waits for it.
pub const MAX_TESTED_TILES: i32 = 64;

/// Primitives with more tiles than this in their box get bigger teams in the bin stage.
pub const SMALL_TILES: i32 = 128;
/// The workgroups of the stages that loop over their work: about as many as a big GPU holds at once. A power of two.
pub const LOOPING_GROUPS: u32 = 1024;

/// The room that queues and lists start with. They grow when a frame needs more.
pub const FIRST_QUEUE_SLOTS: u64 = 1 << 16;
pub const FIRST_CLIP_SLOTS: u64 = 1 << 12;
pub const FIRST_LIST_SLOTS: u64 = 128;

/// Uploads go through a ring of mapped buffers of this size: one is filled while the others are copied. In
/// `study upload` on an H100, bigger chunks gain little, and smaller ones are slower.
pub const STAGING_BYTES: u64 = 32 << 20;
pub const STAGING_IN_FLIGHT: usize = 3;
/// The CPU binner sends its primitives in waves of about this size, and bins the next while one is drawn.
pub const HOST_WAVE_BYTES: usize = 24 << 20;
/// A thread makes lists of about this many entries at a time.
pub const TASK_ENTRIES: usize = 1 << 14;

/// A cloud of this many points is sorted on the GPU. That gives it buffers of its own, and so dispatches of its own.
pub const SORTED_POINTS: u64 = 1 << 23;
/// The sort's cells hold about this many points of all tiers, until a tier has so many cells.
pub const CELL_POINTS: usize = 64;
pub const MOST_CELLS: usize = 1 << 21;

/// From this size a kernel makes a copy within the GPU's memory. An H100's copy command is several times slower.
pub const KERNEL_COPY_BYTES: u64 = 1 << 20;

/// Views share a batch until their keys take this many bytes.
pub const BATCH_BYTES: usize = 32 << 20;

/// The width of the resolve stage's workgroups, whose rows then write whole cache lines.
pub const RESOLVE_WIDTH: u32 = 32;

/// A wait spins for this long before it blocks. In `study sync` a blocking wait ends late by half a
/// small frame or more, and spinning through a long one takes a core for no gain.
pub const SPIN: Duration = Duration::from_millis(4);
