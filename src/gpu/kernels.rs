//! The kernels that draw: each is a shader file, its flags, and the buffers that it binds.

use super::layout::Store::{self, *};
use super::source::Source;
use crate::prepare::{PosedScene, PrimitiveKind};
use crate::raster::binning::BATCH;

/// What a kernel is compiled for. The plain case would be some percent slower if it were ready for the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Whether a dispatch has several views.
    pub is_batched: bool,
    /// Whether any instance has an anchor or residuals.
    pub is_anchored: bool,
    /// Whether the camera has a lens.
    pub has_lens: bool,
    /// Whether the vertices are given in clip space.
    pub is_in_clip_space: bool,
    /// Whether the keys have ceilings, as those of each depth layer but the first do.
    pub is_peeled: bool,
}

impl Variant {
    pub const PLAIN: Self =
        Self { is_batched: false, is_anchored: false, has_lens: false, is_in_clip_space: false, is_peeled: false };
    /// Beside what a lens or a ceiling costs, being ready for the rest is nothing, so those build on this variant.
    pub const GENERAL: Self = Self { is_batched: true, is_anchored: true, ..Self::PLAIN };
    pub const LENS: Self = Self { has_lens: true, ..Self::GENERAL };
    pub const CLIP_SPACE: Self = Self { is_batched: true, is_in_clip_space: true, ..Self::PLAIN };
    pub const ALL: [Self; 9] = [
        Self::PLAIN,
        Self { is_batched: true, ..Self::PLAIN },
        Self { is_anchored: true, ..Self::PLAIN },
        Self::GENERAL,
        Self::LENS,
        Self::CLIP_SPACE,
        Self::GENERAL.peeled(),
        Self::LENS.peeled(),
        Self::CLIP_SPACE.peeled(),
    ];

    pub const fn peeled(self) -> Self {
        Self { is_peeled: true, ..self }
    }

    pub fn of(views: &[PosedScene]) -> Self {
        let (first, is_anchored) = (&views[0], views.iter().any(|view| view.is_anchored));
        let variant = match first {
            PosedScene { clip_space: Some(_), .. } => Self::CLIP_SPACE,
            _ if first.camera.lens.is_some() => Self::LENS,
            PosedScene { ceilings: Some(_), .. } => Self::GENERAL,
            _ => Self { is_batched: views.len() > 1, is_anchored, ..Self::PLAIN },
        };
        Self { is_peeled: first.ceilings.is_some(), ..variant }
    }
}

/// A compute shader, which is compiled when a frame first needs it.
pub(crate) struct Kernel {
    /// No two kernels have the same.
    pub name: &'static str,
    /// The shader's file, which also names the stage in a profile.
    pub file: &'static str,
    /// The kind of primitive that it takes, and whose keys it knows as `KEYS`.
    pub kind: PrimitiveKind,
    pub flags: &'static [&'static str],
    /// Every kernel has the jobs as uniforms too. Among these, they stand for the model-view-projections.
    pub reads: &'static [Store],
    pub writes: &'static [Store],
    /// Whether it reads three more buffers as group 1, such as those of a page.
    pub has_page: bool,
    /// Adds the constants and structs that only this kernel needs.
    pub declare: fn(&mut Source),
}

impl Kernel {
    pub const fn new(
        name: &'static str,
        file: &'static str,
        reads: &'static [Store],
        writes: &'static [Store],
    ) -> Self {
        Self { name, file, kind: PrimitiveKind::Triangles, flags: &[], reads, writes, has_page: false, declare: |_| {} }
    }

    const fn for_points(self) -> Self {
        Self { kind: PrimitiveKind::Points, ..self }
    }

    pub const fn with_flags(self, flags: &'static [&'static str]) -> Self {
        Self { flags, ..self }
    }

    pub const fn with_page(self) -> Self {
        Self { has_page: true, ..self }
    }

    /// Whether it writes the jobs, which it then gets as immediate data and not as uniforms.
    pub fn brings_job(&self) -> bool {
        self.writes.contains(&Jobs)
    }

    /// A variant and a groupshared size, without what makes no difference to this kernel.
    pub fn relevant(&self, variant: Variant, groupshared: u32) -> (Variant, u32) {
        let ignores_views = matches!(self.file, "select" | "copy" | "gather" | "refit" | "normals" | "splats");
        let is_batched = variant.is_batched && !ignores_views && !self.reads.contains(&Counting);
        let is_anchored = variant.is_anchored && matches!(self.file, "triangles" | "mirrored" | "points");
        let has_lens = !self.lens_reads(variant).is_empty();
        let is_in_clip_space = variant.is_in_clip_space && matches!(self.file, "triangles" | "clip");
        let offers_keys = self.file == "tile" || self.flags.contains(&"DIRECT");
        let is_peeled =
            variant.is_peeled && self.kind == PrimitiveKind::Triangles && (offers_keys || self.file == "bin");
        let variant = Variant { is_batched, is_anchored, has_lens, is_in_clip_space, is_peeled };
        (variant, if self.file == "tile" { groupshared } else { 0 })
    }

    /// What it reads in a variant, besides what it always does.
    pub fn variant_reads(&self, variant: Variant) -> impl Iterator<Item = &'static Store> + use<> {
        let (relevant, _) = self.relevant(variant, 0);
        let given: &[Store] =
            if relevant.is_in_clip_space && self.file == "triangles" { &[ClipViews, ClipVertices] } else { &[] };
        let ceilings = (relevant.is_peeled && self.file != "bin").then_some(&Ceilings);
        self.lens_reads(variant).iter().chain(given).chain(ceilings)
    }

    /// What it reads besides if the camera has a lens.
    fn lens_reads(&self, variant: Variant) -> &'static [Store] {
        match (self.file, self.kind) {
            _ if !variant.has_lens => &[],
            ("triangles" | "clip" | "bin" | "tile" | "hi_z", PrimitiveKind::Triangles) => &[Chart, ChartTables],
            ("points", _) => &[Lens],
            ("resolve", _) => &[LensRays],
            _ => &[],
        }
    }

    /// `whole_fma` says that the device's compiler never splits `fma` into a product and a sum.
    pub fn source(&self, variant: Variant, groupshared: u32, whole_fma: bool) -> String {
        // The size of `Staged` in `shaders/parts/primitive.wgsl`.
        let staged_bytes = if self.kind == PrimitiveKind::Points { 16 } else { 64 };
        let slots = (groupshared / staged_bytes).min(BATCH);
        let padding = (groupshared - slots * staged_bytes).div_ceil(16);

        let mut source = Source::new();
        self.flags.iter().for_each(|flag| _ = source.flag(flag, true));
        source.flag("POINTS", self.kind == PrimitiveKind::Points).constant("KEYS", Store::keys(self.kind) as u32);
        source.flag("READS_BINS", self.reads.contains(&Bins));
        source.flag("STAGED", slots > 0).constant("SLOTS", slots);
        source.flag("PADDED", padding > 0).constant("PADDING_VECTORS", padding);
        source.flag("BATCHED", variant.is_batched).flag("ANCHORED", variant.is_anchored);
        let is_on_chart = self.lens_reads(variant).contains(&Chart);
        source.flag("ON_CHART", is_on_chart).flag("LENS", !is_on_chart && !self.lens_reads(variant).is_empty());
        let (relevant, _) = self.relevant(variant, groupshared);
        source.flag("CLIP_SPACE", relevant.is_in_clip_space).flag("PEELED", relevant.is_peeled);
        source.flag("WHOLE_FMA", whole_fma);
        (self.declare)(&mut source);
        source.finish(self.file)
    }
}

/// How primitives are drawn without bins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direct {
    /// In one pass, with 64-bit atomics.
    WholeKeys,
    /// In a pass for ranks and then one for ties, with 32-bit atomics.
    Halves,
}

/// A shader that draws directly, as each pass has it.
pub(super) struct DirectKernels {
    whole_keys: Kernel,
    ranks: Kernel,
    ties: Kernel,
}

impl DirectKernels {
    const fn new([whole_keys, ranks, ties]: [&'static str; 3], kernel: Kernel) -> Self {
        Self {
            whole_keys: Kernel { name: whole_keys, flags: &["DIRECT", "WHOLE_KEYS"], ..kernel },
            ranks: Kernel { name: ranks, flags: &["DIRECT"], ..kernel },
            ties: Kernel { name: ties, flags: &["DIRECT", "TIES"], ..kernel },
        }
    }

    /// The first pass, and the second if there is one.
    pub fn passes(&self, direct: Direct) -> (&Kernel, Option<&Kernel>) {
        match direct {
            Direct::WholeKeys => (&self.whole_keys, None),
            Direct::Halves => (&self.ranks, Some(&self.ties)),
        }
    }
}

/// The kernels that a round takes for one kind of primitive.
pub(super) struct RoundKernels {
    pub begin: Kernel,
    /// The same for one view of one instance, whose job it brings as immediate data.
    pub begin_lone: Kernel,
    /// From clusters to primitives. It draws the small ones at once.
    pub direct_setup: DirectKernels,
    /// The same, but everything goes to the bins.
    pub setup: Kernel,
    pub hi_z: Kernel,
    pub bin: Kernel,
    pub tile: Kernel,
}

impl RoundKernels {
    pub fn of(kind: PrimitiveKind) -> &'static Self {
        if kind == PrimitiveKind::Points { &POINTS } else { &TRIANGLES }
    }
}

pub(super) static TRIANGLES: RoundKernels = RoundKernels {
    begin: Kernel::new("begin-triangles", "begin", &[], &[Bins, TriangleKeys]),
    begin_lone: Kernel::new("begin-mesh", "begin", &[], &[Jobs, Bins, TriangleKeys]).with_flags(&["BRINGS_JOB"]),
    direct_setup: DirectKernels::new(
        ["triangles-direct", "triangles-ranks", "triangles-ties"],
        Kernel::new("", "triangles", &[Jobs], &[Bins, Queue, ClipQueue, TriangleKeys]).with_page(),
    ),
    setup: Kernel::new("triangles", "triangles", &[Jobs], &[Bins, Queue, ClipQueue]).with_page(),
    hi_z: Kernel::new("hi-z-triangles", "hi_z", &[TriangleKeys], &[Bins]),
    bin: Kernel::new("bin-triangles", "bin", &[Queue], &[Bins, Entries]),
    tile: Kernel::new("tile-triangles", "tile", &[Bins, Entries, Queue], &[TriangleKeys, Tally]),
};

pub(super) static POINTS: RoundKernels = RoundKernels {
    begin: Kernel::new("begin-points", "begin", &[], &[Bins, PointKeys]).for_points(),
    begin_lone: Kernel::new("begin-cloud", "begin", &[], &[Jobs, Bins, PointKeys])
        .for_points()
        .with_flags(&["BRINGS_JOB"]),
    direct_setup: DirectKernels::new(
        ["points-direct", "points-ranks", "points-ties"],
        Kernel::new("", "points", &[Jobs, TriangleKeys, Bins], &[PointKeys, Tally]).for_points().with_page(),
    ),
    setup: Kernel::new("points", "points", &[Jobs], &[Bins, Queue]).for_points().with_page(),
    hi_z: Kernel::new("hi-z-points", "hi_z", &[PointKeys], &[Bins]).for_points(),
    bin: Kernel::new("bin-points", "bin", &[Queue], &[Bins, Entries]).for_points(),
    tile: Kernel::new("tile-points", "tile", &[Bins, Entries, Queue, TriangleKeys], &[PointKeys, Tally]).for_points(),
};

pub(super) static CLIP: Kernel = Kernel::new("clip", "clip", &[Jobs, ClipQueue], &[Bins, Queue]);
pub(super) static COPY: Kernel = Kernel::new("copy", "copy", &[CopySource], &[CopyTarget]);
pub(super) static MIRRORED: Kernel = Kernel::new("mirrored", "mirrored", &[Jobs, Mirrored], &[Queue]).with_page();
pub(super) static MASKED_TILE: Kernel =
    Kernel::new("tile-masked", "tile", &[Bins, Entries, Queue, Masks], &[TriangleKeys, Tally]).with_flags(&["MASKED"]);
pub(super) static SPLATS: DirectKernels = DirectKernels::new(
    ["splats", "splats-ranks", "splats-ties"],
    Kernel::new("", "splats", &[Queue, TriangleKeys], &[PointKeys]).for_points(),
);
pub(super) static SELECT: Kernel = Kernel::new("select", "select", &[RectPlanes], &[Selection, TooClose]).with_page();
pub(super) static REFIT: Kernel =
    Kernel::new("refit", "refit", &[NewVertices], &[RefittedClusters, RefittedWords]).with_page();
pub(super) static NORMALS: Kernel = Kernel::new("normals", "normals", &[NewVertices], &[NewNormals]).with_page();
pub(super) static COUNT: Kernel = Kernel::new("count", "sort/count", &[Sorting, Unsorted], &[Cells, Places]);
pub(super) static SCATTER: Kernel =
    Kernel::new("scatter", "sort/scatter", &[Sorting, Unsorted, Places], &[SortedWords]);
pub(super) static MEASURE: Kernel = Kernel::new("measure", "sort/measure", &[Sorting, SortedWords], &[SortedClusters]);

#[cfg(test)]
pub(crate) fn all() -> impl Iterator<Item = &'static Kernel> {
    let of_round = |k: &'static RoundKernels| [&k.begin, &k.begin_lone, &k.setup, &k.hi_z, &k.bin, &k.tile];
    let of_passes = |k: &'static DirectKernels| [&k.whole_keys, &k.ranks, &k.ties];
    let direct = [&TRIANGLES.direct_setup, &POINTS.direct_setup, &SPLATS].into_iter().flat_map(of_passes);
    let others = [&CLIP, &COPY, &MIRRORED, &MASKED_TILE, &SELECT, &REFIT, &NORMALS, &COUNT, &SCATTER, &MEASURE];
    [&TRIANGLES, &POINTS].into_iter().flat_map(of_round).chain(direct).chain(others)
}
