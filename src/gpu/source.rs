//! Putting a shader's text together: the shared constants and structs, then its file and what that imports.
//!
//! The files are WGSL but for four directives: `#import NAME`, `#if FLAG`, `#else` and `#endif`.

use std::fmt::Write;

use super::layout::{Binding, Draw, Job, Status, Tally, Unclipped};
use super::tuning;
use crate::base::shared::Shared;
use crate::gpu::fence::Fence;
use crate::prepare::cluster::{CLUSTER_POINTS, CLUSTER_TRIANGLES, CLUSTER_VERTICES, Cluster};
use crate::raster::binning::{BATCH, TileList};
use crate::raster::setup::{
    self, Cutout, Edge, Footprint, Splat, Transform, Triangle, Vertex, Viewport, arithmetic, clip,
};
use crate::scene::Wrap;

macro_rules! shader_files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../shaders/", $name, ".wgsl")))),*] };
}

const FILES: &[(&str, &str)] = shader_files![
    "begin",
    "bin",
    "clip",
    "floors",
    "points",
    "shade",
    "select",
    "splats",
    "tile",
    "triangles",
    "parts/bins",
    "parts/clusters",
    "parts/draws",
    "parts/four_points",
    "parts/plot",
    "parts/primitive",
    "parts/queue",
    "parts/surface",
    "setup/arithmetic",
    "setup/clip",
    "setup/cutout",
    "setup/footprint",
    "setup/splat",
    "setup/triangle",
    "setup/vertex",
    "setup/view",
    "setup/weights",
    "setup/wrap",
    "shade/lighting",
    "shade/sampler",
    "shade/scene",
    "shade/srgb",
];

/// A shader's text in the making.
pub(super) struct Source {
    text: String,
    flags: Vec<&'static str>,
    imported: Vec<&'static str>,
}

/// A Rust number as a WGSL constant of the same type.
pub(super) trait Literal {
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

impl Source {
    /// Starts with what every shader may use.
    pub fn new() -> Self {
        let mut source = Self { text: String::new(), flags: Vec::new(), imported: Vec::new() };
        for (binding, name) in Binding::NAMES {
            source.constant(name, binding as u32);
        }
        source.rule_constants();
        source.tuning_constants();
        source.declare::<Viewport>().declare::<Transform>().declare::<Triangle>().declare::<Splat>();
        source.declare::<Cluster>().declare::<TileList>().declare::<Job>().declare::<Status>();
        source.declare::<Tally>().declare::<Draw>().declare::<Unclipped>().declare::<Cutout>().declare::<Fence>();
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
            .constant("FOOTPRINT_ROUNDING", Footprint::ROUNDING)
            .constant("FOOTPRINT_SNAPPING", Footprint::SNAPPING)
            .constant("LEAST_AREA", setup::LEAST_AREA)
            .constant("STEEPEST_WEIGHT", setup::STEEPEST_WEIGHT)
            .constant("MASK_HEADER_WORDS", setup::MASK_HEADER_WORDS)
            .constant("WRAP_MIRROR", Wrap::Mirror as u32)
            .constant("WRAP_CLAMP", Wrap::Clamp as u32)
            .constant("CLUSTER_TRIANGLES", CLUSTER_TRIANGLES)
            .constant("CLUSTER_VERTICES", CLUSTER_VERTICES)
            .constant("CLUSTER_POINTS", CLUSTER_POINTS)
            .constant("LARGEST_COEFFICIENT", Fence::LARGEST_COEFFICIENT)
            .constant("LISTED", Cluster::LISTED)
            .constant("BATCH", BATCH);
    }

    fn tuning_constants(&mut self) {
        self.constant("GROUP", tuning::GROUP)
            .constant("CLIP_GROUP", tuning::CLIP_GROUP)
            .constant("DIRECT_SIDE", tuning::DIRECT_SIDE)
            .constant("SOLO_PIXELS", tuning::SOLO_PIXELS)
            .constant("TEAM_WIDTH", tuning::TEAM_WIDTH)
            .constant("TEAM_HEIGHT", tuning::TEAM_HEIGHT)
            .constant("MAX_GROUP_ITEMS", tuning::MAX_GROUP_ITEMS)
            .constant("SELECT_GROUP_ITEMS", tuning::SELECT_GROUP_ITEMS)
            .constant("MAX_TESTED_TILES", tuning::MAX_TESTED_TILES)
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

/// Short arrays of scalars become vectors.
fn wgsl_type(rust: &str) -> String {
    let array = rust.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')?.rsplit_once(';'));
    match (rust, array) {
        (_, Some((element, length))) if element.starts_with('[') => format!("array<{},{length}>", wgsl_type(element)),
        (_, Some((element, length))) => format!("vec{}<{element}>", length.trim()),
        ("PixelRect", _) => "vec4<i32>".into(),
        ("Atomic", _) => "atomic<u32>".into(),
        _ => rust.into(),
    }
}

#[cfg(test)]
mod tests {
    use wgpu::naga::{Module, TypeInner, front::wgsl};

    use super::*;

    fn assert_same_layout<T: Shared>(module: &Module) {
        let (_, declared) = module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some(T::NAME)).unwrap();
        let TypeInner::Struct { members, span } = &declared.inner else { panic!("{} is no struct", T::NAME) };
        assert_eq!(*span as usize, size_of::<T>(), "{}", T::NAME);
        let offsets: Vec<usize> = members.iter().map(|member| member.offset as usize).collect();
        assert_eq!(offsets, T::FIELDS.iter().map(|field| field.2).collect::<Vec<_>>(), "{}", T::NAME);
    }

    #[test]
    fn shared_structs_have_one_layout() {
        let module = wgsl::parse_str(&Source::new().finish("begin")).unwrap();
        assert_same_layout::<Viewport>(&module);
        assert_same_layout::<Transform>(&module);
        assert_same_layout::<Triangle>(&module);
        assert_same_layout::<Splat>(&module);
        assert_same_layout::<Cluster>(&module);
        assert_same_layout::<TileList>(&module);
        assert_same_layout::<Job>(&module);
        assert_same_layout::<Status>(&module);
        assert_same_layout::<Tally>(&module);
        assert_same_layout::<Draw>(&module);
        assert_same_layout::<Unclipped>(&module);
        assert_same_layout::<Fence>(&module);
        assert_same_layout::<Cutout>(&module);
    }

    #[test]
    fn so_do_those_of_shading() {
        use crate::gpu::{shade, surfaces};

        let mut source = Source::new();
        shade::declare(&mut source);
        let module = wgsl::parse_str(&source.finish("shade")).unwrap();
        assert_same_layout::<shade::Settings>(&module);
        assert_same_layout::<surfaces::MeshRecord>(&module);
        assert_same_layout::<surfaces::PaintRecord>(&module);
        assert_same_layout::<crate::resolve::shade::lighting::Lamp>(&module);
        assert_same_layout::<crate::resolve::shade::surface::Instance>(&module);
    }
}
