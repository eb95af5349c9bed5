//! Putting a shader's text together: the shared constants and structs, then its file and what that imports.
//!
//! The files are WGSL but for four directives: `#import NAME`, `#if FLAG`, `#else` and `#endif`.

use std::fmt::Write;

use super::layout::{
    self, ChartLayout, ClipView, Draw, Job, Mirrored, Sorting, Status, Store, Tally, Unclipped, VertexSet,
};
use super::rect_planes::RectPlanes;
use super::tuning;
use crate::base::shared::Shared;
use crate::prepare::appearance::{PackedNormal, normals};
use crate::prepare::cluster::{CLUSTER_POINTS, Cluster, MESHLET_TRIANGLES, MESHLET_VERTICES, SINGLE_SIDED, Tiers};
use crate::raster::binning::{BATCH, TileList};
use crate::raster::setup::{self, Cutout, Edge, Footprint, LensKind, LensTerms, Mvp, RangeTest, Splat, Triangle};
use crate::raster::setup::{Vertex, Viewport, arithmetic, chart, clip, lens};
use crate::scene::Wrap;
use crate::scene::camera::lens::F_THETA_STEPS;

macro_rules! shader_files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../shaders/", $name, ".wgsl")))),*] };
}

const FILES: &[(&str, &str)] = shader_files![
    "begin",
    "bin",
    "clip",
    "copy",
    "coverage",
    "fragments",
    "gather",
    "hi_z",
    "histogram",
    "mirrored",
    "normals",
    "points",
    "refit",
    "resolve",
    "select",
    "splats",
    "tile",
    "triangles",
    "parts/bins",
    "parts/boxes",
    "parts/ceilings",
    "parts/chart",
    "parts/chosen",
    "parts/clusters",
    "parts/draws",
    "parts/four_points",
    "parts/given_vertices",
    "parts/keys",
    "parts/meshlet",
    "parts/plot",
    "parts/primitive",
    "parts/queue",
    "parts/small_on_chart",
    "parts/small_triangle",
    "parts/staged_on_chart",
    "parts/surface",
    "parts/vertex_sets",
    "parts/winners",
    "resolve/attributes",
    "resolve/facet",
    "resolve/rays",
    "setup/arithmetic",
    "setup/chart",
    "setup/clip",
    "setup/clip_space",
    "setup/cutout",
    "setup/exact",
    "setup/footprint",
    "setup/lens",
    "setup/splat",
    "setup/triangle",
    "setup/value",
    "setup/vector",
    "setup/vertex",
    "setup/viewport",
    "setup/weights",
    "setup/wide",
    "setup/wrap",
    "shade/lighting",
    "shade/normal_map",
    "shade/reflection",
    "shade/sampler",
    "shade/srgb",
    "shade/surface",
    "sort/count",
    "sort/measure",
    "sort/scatter",
    "sort/sorting",
];

/// A shader's text in the making.
#[derive(Default)]
pub(crate) struct Source {
    text: String,
    flags: Vec<&'static str>,
    imported: Vec<&'static str>,
    /// The name, the size and the offsets of the fields of each struct, as Rust has them.
    #[cfg(test)]
    pub layouts: Vec<(&'static str, usize, Vec<usize>)>,
}

/// A Rust number as a WGSL constant of the same type.
pub(crate) trait Literal {
    fn literal(self) -> String;
}

impl Literal for u32 {
    fn literal(self) -> String {
        format!("{self}u")
    }
}

impl Literal for usize {
    fn literal(self) -> String {
        format!("{self}u")
    }
}

impl Literal for i32 {
    fn literal(self) -> String {
        format!("i32({self})")
    }
}

impl Literal for f32 {
    fn literal(self) -> String {
        format!("{self:e}f")
    }
}

impl<const N: usize> Literal for [f32; N] {
    fn literal(self) -> String {
        format!("array({})", self.map(Literal::literal).join(", "))
    }
}

impl Source {
    /// Starts with what every shader may use.
    pub fn new() -> Self {
        let mut source = Self::default();
        for store in Store::ALL {
            source.constant(&in_capitals(store), store as u32);
        }
        source.rule_constants();
        source.lens_constants();
        source.layout_constants();
        source.tuning_constants();
        source.declare::<Viewport>().declare::<Mvp>().declare::<Triangle>().declare::<Splat>().declare::<Cutout>();
        source.declare::<Cluster>().declare::<TileList>().declare::<Job>().declare::<Status>().declare::<Tally>();
        source.declare::<Draw>().declare::<Unclipped>().declare::<VertexSet>().declare::<RectPlanes>();
        source.declare::<Mirrored>().declare::<Sorting>().declare::<ClipView>();
        source.declare::<LensTerms>().declare::<RangeTest>().declare::<ChartLayout>();
        source
    }

    fn rule_constants(&mut self) {
        self.constant("SUBPIXEL_BITS", setup::SUBPIXEL_BITS)
            .constant("PIXEL", setup::PIXEL)
            .constant("HALF_PIXEL", setup::HALF_PIXEL)
            .constant("TILE_BITS", setup::TILE_BITS)
            .constant("TILE", setup::TILE)
            .constant("GUARD_BAND", setup::GUARD_BAND)
            .constant("UNCLIPPED_REACH", setup::UNCLIPPED_REACH)
            .constant("OUTSIDE", Vertex::OUTSIDE)
            .constant("EDGE_SATURATION", Edge::SATURATION)
            .constant("RECIPROCAL_SEED", arithmetic::RECIPROCAL_SEED)
            .constant("CLIP_PLANES", clip::CLIP_PLANES)
            .constant("MAX_CLIPPED_CORNERS", clip::MAX_CLIPPED_CORNERS)
            .constant("CLIP_LIMIT", clip::CLIP_LIMIT)
            .constant("LEAST_CROSSING", clip::LEAST_CROSSING)
            .constant("LEAST_COORDINATE", setup::LEAST_COORDINATE)
            .constant("FOOTPRINT_ROUNDING", Footprint::ROUNDING)
            .constant("FOOTPRINT_SNAPPING", Footprint::SNAPPING)
            .constant("STEEPEST_SLOPE", setup::occlusion::STEEPEST_SLOPE)
            .constant("SLOPE_MARGIN", setup::occlusion::SLOPE_MARGIN)
            .constant("DEPTH_MARGIN", setup::occlusion::DEPTH_MARGIN)
            .constant("LEAST_AREA", setup::LEAST_AREA)
            .constant("STEEPEST_WEIGHT", setup::STEEPEST_WEIGHT)
            .constant("MASK_HEADER_WORDS", setup::MASK_HEADER_WORDS)
            .constant("WRAP_MIRROR", Wrap::Mirror as u32)
            .constant("WRAP_CLAMP", Wrap::Clamp as u32)
            .constant("LARGEST_COEFFICIENT", RectPlanes::LARGEST_COEFFICIENT)
            .constant("CREASE", normals::CREASE)
            .constant("HALF_CREASE", normals::HALF_CREASE)
            .constant("MOST_NEIGHBOURS", normals::MOST_NEIGHBOURS)
            .constant("NORMAL_SCALE", PackedNormal::SCALE);
    }

    fn lens_constants(&mut self) {
        for kind in LensKind::ALL {
            self.constant(&format!("LENS_{}", in_capitals(kind)), kind as u32);
        }
        self.constant("PI", std::f32::consts::PI)
            .constant("ROOT_SEED", arithmetic::ROOT_SEED)
            .constant("ARCTANGENT", arithmetic::ARCTANGENT)
            .constant("SHORTEST_SIDE", arithmetic::SHORTEST_SIDE)
            .constant("F_THETA_STEPS", F_THETA_STEPS)
            .constant("LEAST_DIVISOR", lens::LEAST_DIVISOR)
            .constant("LARGEST_COORDINATE", lens::LARGEST_COORDINATE)
            .constant("HALF_TURN", lens::HALF_TURN)
            .constant("HIGHEST_SINE", lens::HIGHEST_SINE)
            .constant("LENS_ROUNDING", Footprint::LENS_ROUNDING)
            .constant("WIDEST_CONE", Footprint::WIDEST_CONE)
            .constant("ANGLE_PER_SINE", Footprint::ANGLE_PER_SINE)
            .constant("SCALED_FAR", setup::SCALED_FAR)
            .constant("NEAR_SLACK", chart::NEAR_SLACK)
            .constant("FAR_SLACK", chart::FAR_SLACK)
            .constant("LONGEST_RANGE", chart::LONGEST_RANGE);
    }

    fn layout_constants(&mut self) {
        self.constant("MESHLET_TRIANGLES", MESHLET_TRIANGLES)
            .constant("MESHLET_VERTICES", MESHLET_VERTICES)
            .constant("SINGLE_SIDED", SINGLE_SIDED)
            .constant("CLUSTER_POINTS", CLUSTER_POINTS)
            .constant("SCRAMBLER", Tiers::SCRAMBLER)
            .constant("LISTED", Cluster::LISTED)
            .constant("BATCH", BATCH)
            .constant("MVPS", Store::MVPS_BINDING)
            .constant("MAX_VIEWS", layout::MAX_VIEWS)
            .constant("KEPT_UPDATES", layout::KEPT_UPDATES)
            .constant("ABSENT", layout::ABSENT)
            .constant("REFITTED_MESHLET_WORDS", layout::REFITTED_MESHLET_WORDS)
            .constant("REFITTED", Draw::REFITTED)
            .constant("AT_REST", Mvp::AT_REST)
            .constant("ON_HOST", Mvp::ON_HOST);
    }

    fn tuning_constants(&mut self) {
        self.constant("GROUP", tuning::GROUP)
            .constant("CLIP_GROUP", tuning::CLIP_GROUP)
            .constant("DIRECT_SIDE", tuning::DIRECT_SIDE)
            .constant("SOLO_PIXELS", tuning::SOLO_PIXELS)
            .constant("TEAM", tuning::TEAM)
            .constant("MAX_GROUP_ITEMS", tuning::MAX_GROUP_ITEMS)
            .constant("SELECT_GROUP_ITEMS", tuning::SELECT_GROUP_ITEMS)
            .constant("MAX_TESTED_TILES", tuning::MAX_TESTED_TILES)
            .constant("RESOLVE_WIDTH", tuning::RESOLVE_WIDTH)
            .constant("SMALL_TILES", tuning::SMALL_TILES);
    }

    pub fn constant(&mut self, name: &str, value: impl Literal) -> &mut Self {
        _ = writeln!(self.text, "const {name} = {};", value.literal());
        self
    }

    pub fn flag(&mut self, name: &'static str, is_set: bool) -> &mut Self {
        self.flags.extend(is_set.then_some(name));
        self
    }

    pub fn declare<T: Shared>(&mut self) -> &mut Self {
        let fields: String = T::FIELDS.iter().map(|(name, rust, _)| format!(" {name}: {},", wgsl_type(rust))).collect();
        _ = writeln!(self.text, "struct {} {{{fields} }}", T::NAME);
        #[cfg(test)]
        self.layouts.push((T::NAME, size_of::<T>(), T::FIELDS.iter().map(|field| field.2).collect()));
        self
    }

    /// The whole text of the shader in this file.
    pub fn finish(mut self, file: &'static str) -> String {
        self.import(file);
        self.text
    }

    fn import(&mut self, file: &'static str) {
        if self.imported.contains(&file) {
            return;
        }
        self.imported.push(file);
        let (_, text) = FILES.iter().find(|(name, _)| *name == file).expect("shaders import only listed files");
        let mut conditions = Vec::new();
        for line in text.lines() {
            match line.split_once(' ').unwrap_or((line, "")) {
                ("#if", flag) => conditions.push(self.flags.contains(&flag)),
                ("#else", _) => conditions.last_mut().into_iter().for_each(|holds: &mut bool| *holds = !*holds),
                ("#endif", _) => drop(conditions.pop()),
                _ if conditions.contains(&false) => {}
                ("#import", file) => self.import(file),
                _ => _ = writeln!(self.text, "{line}"),
            }
        }
    }
}

/// The name of a variant such as `ClipQueue`, as that of a constant such as `CLIP_QUEUE`.
pub(crate) fn in_capitals(variant: impl std::fmt::Debug) -> String {
    let name = format!("{variant:?}");
    let gap = |i: usize, letter: char| (i > 0 && letter.is_uppercase()).then_some('_');
    name.char_indices().flat_map(|(i, letter)| gap(i, letter).into_iter().chain(letter.to_uppercase())).collect()
}

/// Short arrays of scalars become vectors.
fn wgsl_type(rust: &str) -> String {
    let array = rust.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')?.rsplit_once(';'));
    match (rust, array.map(|(element, length)| (element, length.trim()))) {
        (_, Some((element @ ("f32" | "i32" | "u32"), length @ ("2" | "3" | "4")))) => format!("vec{length}<{element}>"),
        (_, Some((element, length))) => format!("array<{}, {length}>", wgsl_type(element)),
        ("PixelRect", _) => "vec4<i32>".into(),
        ("Atomic", _) => "atomic<u32>".into(),
        _ => rust.into(),
    }
}
