//! What only the GPU's stages exchange, with the host and with each other.

use crate::base::shared::{Atomic, Counter, shared_struct};
use crate::prepare::PrimitiveKind;
use crate::prepare::cluster::{MESHLET_TRIANGLES, MESHLET_VERTICES};
use crate::raster::binning::TileList;
use crate::raster::setup::{Mvp, PixelRect, RangeTest, Viewport};

/// The most views that one dispatch draws. Their jobs fill the 16 KiB of uniforms that every GPU has.
pub(crate) const MAX_VIEWS: usize = 128;
/// The longest list that one dispatch takes for a tile. It bounds the work of a thread: lavapipe silently ends loops
/// after 65,535 rounds, and desktops reset a GPU that stays busy.
pub(super) const MAX_LIST: u32 = 8192;
/// Any one cluster fits in a list of this length, even with every triangle clipped to seven pieces.
pub(super) const CLUSTER_LIST: u64 = 1024;
/// The room that a refitted meshlet gets, without its residuals.
pub(super) const REFITTED_MESHLET_WORDS: usize = 3 * MESHLET_VERTICES + 2 * MESHLET_TRIANGLES;
pub(super) const KEPT_UPDATES: usize = 8;
/// No GPU asks for a wider alignment of a binding.
pub(crate) const BINDING_ALIGNMENT: usize = 256;
/// The place of something that is not there.
pub(crate) const ABSENT: u32 = u32::MAX;

shared_struct! {
    /// The settings of one round of dispatches, for one view.
    pub(crate) struct Job {
        pub viewport: Viewport,
        /// The scaled depths at which the slabs of triangles end. Without occlusion culling, the first holds all.
        pub slab_ends: [f32; 2],
        /// Not 0 in a frame's first round, if `begin` is to clear the keys, or else if the tile shader is.
        pub clears_keys: u32,
        pub tiles_clear_keys: u32,
        /// The instances of clusters to draw.
        pub first_item: u32,
        pub end_item: u32,
        /// The room that each view has.
        pub queue_capacity: u32,
        pub clip_capacity: u32,
        pub list_capacity: u32,
        pub has_surface: u32,
        /// Not 0 while a frame is profiled.
        pub counts: u32,
        /// Where the view's part of the buffers begins.
        pub first_mvp: u32,
        pub first_pixel: i32,
        pub first_tile: i32,
        /// A one that no shader compiler can know to be one: see `add` in `arithmetic.wgsl`.
        pub one: f32,
        /// That of the projection, where there is a surface.
        pub pixel_width: f32,
    }
}

// The jobs and the model-view-projections after them are one array of records, so that one copy brings both.
const _: () = assert!(size_of::<Job>() == size_of::<Mvp>());

/// The job of a lone view, and the model-view-projection of its only instance.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Lone(pub Job, pub Mvp);

impl Job {
    /// The job of a batch's view with this number, before anything is known of what it draws.
    pub fn new(viewport: Viewport, view: usize) -> Self {
        Self {
            viewport,
            slab_ends: [f32::MAX; 2],
            first_pixel: (view * keys_per_view(viewport.window)) as i32,
            first_tile: (view * viewport.tiles().area()) as i32,
            one: 1.0,
            ..Self::default()
        }
    }
}

/// The keys of each view begin at an even place, so that they can be cleared in pairs.
pub(crate) fn keys_per_view(window: PixelRect) -> usize {
    window.area().next_multiple_of(2)
}

/// Where a tile's list is in the bins, which begin with the statuses.
pub(super) fn tile_offset(tile: usize) -> u64 {
    (MAX_VIEWS * size_of::<Status>() + tile * size_of::<TileList>()) as u64
}

shared_struct! {
    /// What a round tells the host of a view. Counters run on past the room that there is, so nothing is lost
    /// unnoticed.
    pub(super) struct Status {
        /// The primitives at the two ends of the queue.
        pub small: Counter,
        pub large: Counter,
        pub unclipped: Counter,
        /// The length of the longest list, if that is over the capacity.
        pub overfull: Counter,
        /// The triangles that were drawn directly, while a frame is profiled.
        pub direct: Counter,
        pub hi_z_updates: Counter,
        /// The workgroups that those updates took.
        pub hi_z_groups: Counter,
        padding: u32,
        /// After each update, the lowest hi-Z of any tile, with its bits inverted. Later updates share the last place.
        pub inverted_lowest: [Counter; KEPT_UPDATES],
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
    /// A run of clusters, as one instance shows them. It ends where the next begins.
    pub(super) struct Draw {
        pub first_item: u32,
        /// [`Draw::REFITTED`] if each view has clusters of its own for the instance.
        pub first_cluster: u32,
        pub instance: u32,
    }
}

impl Draw {
    pub const REFITTED: u32 = 1 << 31;
}

shared_struct! {
    /// An instance of a meshlet that the CPU binner has binned, and that the GPU is to set up.
    pub(super) struct Mirrored {
        pub first_word: u32,
        /// The number of triangles in the low half, and of vertices in the high half.
        pub counts: u32,
        pub first_index: u32,
        pub mvp: u32,
        /// Where its first triangle goes in the queue.
        pub first_slot: u32,
        pub view: u32,
    }
}

shared_struct! {
    /// The chart of a lens that is being drawn on.
    pub(super) struct ChartLayout {
        pub range_test: RangeTest,
        pub crowded: PixelRect,
        /// Where its tables begin, in words.
        pub starts: u32,
        pub samples: u32,
        pub pixels: u32,
        pub tasks: u32,
        /// The number of starts in each row, and that of the tile shader's tasks.
        pub row_starts: u32,
        pub task_count: u32,
        /// The pixels of the frame's window, by their indices.
        pub first_pixel: u32,
        pub pixel_count: u32,
    }
}

shared_struct! {
    /// A triangle that waits for the clipper, by its anchored positions, or by those that were given in clip space.
    pub(super) struct Unclipped {
        corners: [[f32; 4]; 3],
        tie: u32,
        mvp: u32,
        culled_sign: i32,
        padding: u32,
    }
}

shared_struct! {
    /// A view whose vertices are given in clip space.
    pub(super) struct ClipView {
        pub first_vertex: u32,
        /// The triangles that it draws.
        pub first_triangle: u32,
        pub end_triangle: u32,
        /// Where its fragments begin among those of the call.
        pub first_pixel: u32,
    }
}

shared_struct! {
    /// New vertices for a mesh: where they are, and where what follows from them goes. Places are counted in words.
    pub(crate) struct VertexSet {
        pub positions: u32,
        pub residuals: u32,
        pub first_cluster: u32,
        pub first_word: u32,
        pub first_normal: u32,
        pub edge_scale: f32,
    }
}

shared_struct! {
    /// How a cloud is sorted, and which of its points a dispatch takes.
    pub(super) struct Sorting {
        /// Where the cells begin.
        pub corner: [f32; 3],
        /// The block of points that has been sent: the index of its first, and below, their number.
        pub first_index: u32,
        pub cells_per_unit: [f32; 3],
        pub block_points: u32,
        /// There are two to this power cells along each axis.
        pub axis_bits: [u32; 3],
        /// The page that is being filled: the place of its first point in the sorted order, and below, their number.
        pub first_place: u32,
        pub thresholds: [u32; 4],
        pub page_points: u32,
        /// As in a viewport.
        pub by_depth: u32,
        pub float_values: u32,
        pub value_mask: u32,
    }
}

/// The buffers of a workspace. Shaders know their binding numbers by these names, in capitals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Store {
    /// A job for each view, and then the model-view-projections. They are bound as `JOBS` and as `MVPS`.
    Jobs,
    Bins,
    Queue,
    ClipQueue,
    Entries,
    TriangleKeys,
    PointKeys,
    Tally,
    Masks,
    Lens,
    Chart,
    ChartTables,
    LensRays,
    ClipViews,
    ClipVertices,
    Ceilings,
    Fragments,
    FragmentSlopes,
    Mirrored,
    StridedSets,
    Gathered,
    GatheredBoxes,
    NewVertices,
    NewNormals,
    VertexSets,
    RefittedDraws,
    RefittedClusters,
    RefittedWords,
    Sorting,
    Unsorted,
    Cells,
    Places,
    SortedWords,
    SortedClusters,
    RectPlanes,
    Selection,
    TooClose,
    ResolveViews,
    Images,
    Counting,
    Coverage,
    CoveredBits,
    CounterTable,
    Histogram,
    Seen,
    CopySource,
    CopyTarget,
    /// Where the results that the host reads are copied to.
    Readback,
    /// The same for the hi-Z, which the host reads while it is still recording.
    HiZReadback,
}

impl Store {
    pub const ALL: [Self; 49] = [
        Self::Jobs,
        Self::Bins,
        Self::Queue,
        Self::ClipQueue,
        Self::Entries,
        Self::TriangleKeys,
        Self::PointKeys,
        Self::Tally,
        Self::Masks,
        Self::Lens,
        Self::Chart,
        Self::ChartTables,
        Self::LensRays,
        Self::ClipViews,
        Self::ClipVertices,
        Self::Ceilings,
        Self::Fragments,
        Self::FragmentSlopes,
        Self::Mirrored,
        Self::StridedSets,
        Self::Gathered,
        Self::GatheredBoxes,
        Self::NewVertices,
        Self::NewNormals,
        Self::VertexSets,
        Self::RefittedDraws,
        Self::RefittedClusters,
        Self::RefittedWords,
        Self::Sorting,
        Self::Unsorted,
        Self::Cells,
        Self::Places,
        Self::SortedWords,
        Self::SortedClusters,
        Self::RectPlanes,
        Self::Selection,
        Self::TooClose,
        Self::ResolveViews,
        Self::Images,
        Self::Counting,
        Self::Coverage,
        Self::CoveredBits,
        Self::CounterTable,
        Self::Histogram,
        Self::Seen,
        Self::CopySource,
        Self::CopyTarget,
        Self::Readback,
        Self::HiZReadback,
    ];
    /// The binding of [`Store::Jobs`] as storage. Its own is that of the uniforms.
    pub const MVPS_BINDING: u32 = Self::ALL.len() as u32;

    pub fn is_uniform(self) -> bool {
        matches!(self, Self::Jobs | Self::Lens | Self::Chart | Self::ClipViews)
    }

    pub const fn keys(kind: PrimitiveKind) -> Self {
        match kind {
            PrimitiveKind::Triangles => Self::TriangleKeys,
            PrimitiveKind::Points => Self::PointKeys,
        }
    }
}
