//! Planning a view: its layers, and the stages that each of them needs.

use super::device::Gpu;
use super::kernel::Kind;
use super::pages::Resident;
use super::resident::Pass;
use super::tuning::{DIRECT_SIDE, OCCLUSION_TRIANGLES, SLAB_ENDS};
use crate::prepare::catalog::Catalog;
use crate::raster::setup::{Footprint, PixelRect, Transform, View};

/// One view of a scene, with what all its windows share.
pub(super) struct Shot<'a> {
    catalog: &'a Catalog,
    pub view: &'a View,
    pub layers: Vec<(Kind, Vec<Transform>)>,
}

impl<'a> Shot<'a> {
    pub fn new(catalog: &'a Catalog, view: &'a View) -> Self {
        let layers = [(Kind::Triangles, &catalog.meshes.drawables), (Kind::Points, &catalog.clouds.drawables)];
        let layers = layers.into_iter().filter(|(_, drawables)| !drawables.is_empty());
        Self { catalog, view, layers: layers.map(|(kind, drawables)| (kind, view.transforms(drawables))).collect() }
    }

    /// The passes of all layers, for a frame of one window.
    pub fn passes(&'a self, gpu: &Gpu, resident: &'a Resident) -> Vec<Pass<'a>> {
        (0..self.layers.len()).map(|layer| self.pass(gpu, resident, layer, self.view.viewport.window)).collect()
    }

    pub fn pass(&self, gpu: &Gpu, resident: &'a Resident, layer: usize, window: PixelRect) -> Pass<'_> {
        let (kind, transforms) = &self.layers[layer];
        let viewport = self.view.viewport.through(window);
        let (catalog, direct) = (self.catalog, gpu.draws_directly(*kind, &viewport));
        let pass = Pass {
            kind: *kind,
            viewport,
            transforms,
            tiers: &resident.clouds,
            primitives: catalog.clouds.primitives,
            has_surface: !catalog.meshes.is_empty(),
            may_need_bins: !direct,
            may_need_clipping: false,
            slab_ends: None,
        };
        if *kind == Kind::Points {
            return pass;
        }
        let footprint = catalog.footprint(self.view);
        let may_need_clipping = footprint.is_none_or(|footprint| footprint.may_need_clipping);
        let culls_hidden = direct && catalog.meshes.primitives >= OCCLUSION_TRIANGLES.min(gpu.buffer_limit / 16);
        let slab_ends = footprint.filter(|_| culls_hidden).map(|Footprint { least_depth, most_depth, .. }| {
            SLAB_ENDS.map(|share| least_depth + share * (most_depth - least_depth))
        });
        let are_all_small = |footprint| catalog.widest_triangle(&viewport, transforms, &footprint) < DIRECT_SIDE as f32;
        let may_need_bins = !direct || may_need_clipping || !footprint.is_some_and(are_all_small);
        Pass {
            tiers: &resident.meshes,
            primitives: catalog.meshes.primitives,
            may_need_bins,
            may_need_clipping,
            slab_ends,
            ..pass
        }
    }
}
