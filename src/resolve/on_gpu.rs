//! Resolving triangles on the GPU: the host side of `shaders/resolve.wgsl`.
//!
//! The bus is slower than anything else here, so little crosses it: only the images that were asked for, only the
//! rectangle that the meshes can cover, and integers in 32 bits. The host fills in the rest.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use super::attributes::{AttributeCache, BASE_MAP, Detail, InstanceRecord, PaintRecord};
use super::facet::LEAST_NORMAL_EXPONENT;
use super::images::{Image, Target};
use super::placement::{Placement, placements};
use super::rays::Rays;
use super::shade::lighting::{self, Lamp};
use super::shade::{Shading, declare_constants};
use crate::base::shared::shared_struct;
use crate::base::simd::simd_level;
use crate::base::sync::share_out;
use crate::error::Result;
use crate::gpu::kernels::Kernel;
use crate::gpu::layout::Store::{self, Images, NewNormals, NewVertices, ResolveViews, TriangleKeys};
use crate::gpu::layout::{ABSENT, BINDING_ALIGNMENT, MAX_VIEWS};
use crate::gpu::source::{Source, in_capitals};
use crate::gpu::tuning::{GROUP, RESOLVE_WIDTH};
use crate::gpu::{Batch, Dispatch, Residence, Workspace, bind_rays};
use crate::raster::DrawList;
use crate::raster::setup::PixelRect;
use crate::scene::MAX_LIGHTS;

/// A thread copies or clears about this many pixels at a time.
const TASK_PIXELS: usize = 1 << 16;

/// For [`Detail::Ids`], for [`Detail::Surface`], and for colour.
pub(crate) static KERNELS: [Kernel; 3] = [
    kernel("resolve-ids", &[TriangleKeys, ResolveViews]),
    kernel("resolve-surface", &[TriangleKeys, ResolveViews, NewVertices]).with_flags(&["SURFACE"]),
    kernel("resolve-color", &[TriangleKeys, ResolveViews, NewVertices, NewNormals]).with_flags(&["SURFACE", "COLOR"]),
];

const fn kernel(name: &'static str, reads: &'static [Store]) -> Kernel {
    Kernel { declare, ..Kernel::new(name, "resolve", reads, &[Images]).with_page() }
}

shared_struct! {
    /// What is asked of one view. The settings of all views come first in their buffer, and then their placements.
    pub(super) struct ResolveSettings {
        rect: PixelRect,
        /// Where each image of the rectangle begins, in words.
        places: [u32; 11],
        has_wide_integers: u32,
        rays: Rays,
        background: u32,
        style: u32,
        lamp_count: u32,
        padding: u32,
        more_padding: [u32; 2],
        lamps: [Lamp; 8],
    }
}

const _: () = assert!(MAX_LIGHTS == 8 && Image::ALL.len() == 11);
const PLACEMENTS_OFFSET: usize = MAX_VIEWS * size_of::<ResolveSettings>();

fn declare(source: &mut Source) {
    source.declare::<Rays>().declare::<Lamp>().declare::<ResolveSettings>().declare::<Placement>();
    source.declare::<InstanceRecord>().declare::<PaintRecord>();
    for image in Image::ALL {
        source.constant(&format!("IMAGE_{}", in_capitals(image)), image as u32);
    }
    source.constant("LEAST_NORMAL_EXPONENT", LEAST_NORMAL_EXPONENT).constant("BASE_MAP", BASE_MAP);
    declare_constants(source);
}

/// The resolving of one batch.
pub(crate) struct GpuResolve {
    attributes: wgpu::BindGroup,
    detail: Detail,
    settings: Vec<ResolveSettings>,
    /// For each image, where those of all views lie in the workspace.
    pub images: Vec<(Image, Range<usize>)>,
}

impl GpuResolve {
    /// Lays the images out, unless this batch must be resolved on the host. If they `stay_on_device`, they are whole
    /// frames in the types that users get.
    pub fn plan(
        workspace: &mut Workspace,
        attributes: &AttributeCache,
        batch: &Batch,
        (images, shading): (&[Image], &Shading),
        stay_on_device: bool,
    ) -> Option<Self> {
        let (gpu, scene, detail) = (workspace.gpu.clone(), batch.scene(), Detail::of(images, shading));
        let has_vertices = match &batch.new_vertices {
            Some(new) => detail < Detail::SmoothColor || new.can_find_normals(&gpu, scene),
            None => detail == Detail::Ids || batch.lists.iter().all(|list| list.posed.deformed.is_empty()),
        };
        let is_whole = batch.window == batch.lists[0].projection.viewport.window;
        let ray_bytes = batch.lists[0].atlas.as_ref().map_or(0, |atlas| size_of_val(&atlas.rays[..]));
        let has_room = is_whole && ray_bytes as u64 <= gpu.buffer_limit;
        if images.is_empty() || scene.meshes.is_empty() || !has_vertices || !has_room {
            return None;
        }

        let mut settings: Vec<_> = batch.lists.iter().map(|list| settings(list, shading, stay_on_device)).collect();
        let mut end = 0_usize;
        let mut lay_out = |image: Image| {
            end = end.next_multiple_of(BINDING_ALIGNMENT);
            let start = end;
            for view in &mut settings {
                view.places[image as usize] = (end / 4) as u32;
                end += view.rect.area() * if stay_on_device { image.pixel_bytes() } else { bytes_on_bus(image) };
            }
            (image, start..end)
        };
        let images = images.iter().copied().map(&mut lay_out).collect();
        let placement_bytes = settings.len() * scene.meshes.instances.len() * size_of::<Placement>();
        if end.max(PLACEMENTS_OFFSET + placement_bytes) as u64 > gpu.buffer_limit {
            return None;
        }
        let attributes = attributes.get(&gpu, &mut workspace.commands, scene, detail)?.clone();
        Some(Self { attributes, detail, settings, images })
    }

    /// The size of all its images.
    pub fn bytes(&self) -> usize {
        self.images.last().map_or(0, |(_, bytes)| bytes.end)
    }

    /// The pixels of a view that it resolves. All others are empty.
    pub fn rect(&self, view: usize) -> PixelRect {
        self.settings[view].rect
    }

    /// Records the dispatch, after the batch's own.
    pub fn record(&self, workspace: &mut Workspace, batch: &Batch, residence: &Residence) -> Result<()> {
        if let (Detail::SmoothColor, Some(new), Residence::Device(resident)) =
            (self.detail, &batch.new_vertices, residence)
        {
            new.record_normals(workspace, batch.scene(), resident)?;
        }
        batch.lists[0].atlas.iter().try_for_each(|atlas| bind_rays(workspace, atlas))?;
        let lists = batch.lists.iter().filter(|_| self.detail > Detail::Ids);
        let placements: Vec<Placement> = lists.flat_map(|list| placements_on_gpu(list, batch)).collect();
        workspace.reserve(ResolveViews, (PLACEMENTS_OFFSET + placements.len().max(1) * size_of::<Placement>()) as u64);
        workspace.reserve(Images, self.bytes() as u64);
        workspace.write(ResolveViews, 0, [bytemuck::cast_slice(&self.settings)])?;
        workspace.write(ResolveViews, PLACEMENTS_OFFSET as u64, [bytemuck::cast_slice(&placements)])?;

        let longest =
            |side: fn(PixelRect) -> usize| self.settings.iter().map(|view| side(view.rect)).max().unwrap_or(0);
        let columns = longest(PixelRect::width).div_ceil(RESOLVE_WIDTH as usize);
        let rows = longest(PixelRect::height).div_ceil((GROUP / RESOLVE_WIDTH) as usize);
        let kernel = &KERNELS[self.detail.min(Detail::Color) as usize];
        workspace.run(&[Dispatch {
            kernel,
            page: Some(&self.attributes),
            groups: [columns, rows, self.settings.len()],
        }]);
        Ok(())
    }

    /// One view's part of the images, which have been fetched whole as `bytes`.
    pub fn view<'r>(&'r self, view: usize, bytes: &'r [u8]) -> ResolvedView<'r> {
        ResolvedView { settings: &self.settings[view], bytes }
    }
}

fn settings(list: &DrawList, shading: &Shading, stay_on_device: bool) -> ResolveSettings {
    let covered = list.mesh_footprint().filter(|_| !list.posed.mesh_bounds.is_empty());
    let covered = covered.map_or(PixelRect::EMPTY, |footprint| footprint.pixels);
    let lamps = lighting::lamps(&list.posed.scene.source.lights, &list.posed.camera);
    let mut settings = ResolveSettings {
        rect: if stay_on_device { list.projection.viewport.window } else { covered },
        places: [ABSENT; 11],
        has_wide_integers: stay_on_device.into(),
        rays: Rays::new(&list.posed.camera, &list.projection),
        background: u32::from_le_bytes(shading.background),
        style: shading.style as u32,
        lamp_count: lamps.len() as u32,
        ..ResolveSettings::default()
    };
    settings.lamps[..lamps.len()].copy_from_slice(&lamps);
    settings
}

fn placements_on_gpu(list: &DrawList, batch: &Batch) -> Vec<Placement> {
    let mut placements = placements(list);
    if let Some(new) = &batch.new_vertices {
        for (instance, deformed) in &list.posed.deformed {
            let (placement, set) = (&mut placements[*instance], new.place_of(deformed));
            (placement.new_positions, placement.new_residuals) = (set.positions, set.residuals);
            placement.new_normals = set.first_normal;
        }
    }
    placements
}

fn bytes_on_bus(image: Image) -> usize {
    if image.is_integer() { image.pixel_bytes() / 2 } else { image.pixel_bytes() }
}

/// The images that a GPU has resolved for one view.
#[derive(Clone, Copy)]
pub(crate) struct ResolvedView<'r> {
    settings: &'r ResolveSettings,
    bytes: &'r [u8],
}

impl ResolvedView<'_> {
    pub fn has(&self, image: Image) -> bool {
        self.settings.places[image as usize] != ABSENT
    }

    pub fn rect(&self) -> PixelRect {
        self.settings.rect
    }

    /// The rectangle of the picture, which it must [have](Self::has).
    pub fn picture(&self) -> Vec<[u8; 4]> {
        let pixels = &self.bytes.as_chunks().0[self.settings.places[Image::Color as usize] as usize..];
        pixels[..self.rect().area()].par_iter().with_min_len(2 * TASK_PIXELS).copied().collect()
    }

    /// Copies the rectangle into each of `targets` that it [has](Self::has). They are whole frames, `width` wide.
    pub fn copy_into(&self, targets: &mut [Target], width: usize) {
        let (rect, level) = (self.settings.rect, simd_level());
        let targets = targets.iter_mut().filter(|target| self.has(target.image));
        for_each_row(targets, width, rect.top as usize..(rect.bottom + 1) as usize, |image, y, row| {
            let row_bytes = rect.width() * bytes_on_bus(image);
            let start = 4 * self.settings.places[image as usize] as usize + (y - rect.top as usize) * row_bytes;
            let from = &self.bytes[start..][..row_bytes];
            let to = &mut row[rect.left as usize * image.pixel_bytes()..][..rect.width() * image.pixel_bytes()];
            match image.is_integer() {
                true => dispatch!(level, _simd => widen(from.as_chunks().0, bytemuck::cast_slice_mut(to))),
                false => to.copy_from_slice(from),
            }
        });
    }
}

/// The highest u32 stands for -1.
#[inline(always)]
fn widen(narrow: &[[u8; 4]], wide: &mut [i64]) {
    for (wide, &narrow) in wide.iter_mut().zip(narrow) {
        *wide = i64::from(u32::from_le_bytes(narrow).wrapping_add(1)) - 1;
    }
}

/// Makes all pixels of `targets` empty but those of `rect`.
pub(crate) fn fill_outside<'t, 'm: 't>(
    targets: impl Iterator<Item = &'t mut Target<'m>>,
    [width, height]: [usize; 2],
    rect: PixelRect,
    background: [u8; 4],
) {
    if rect.area() == width * height {
        return;
    }
    for_each_row(targets, width, 0..height, |image, y, row| {
        if (rect.top..=rect.bottom).contains(&(y as i32)) {
            image.clear(&mut row[..rect.left as usize * image.pixel_bytes()], background);
            image.clear(&mut row[(rect.right + 1) as usize * image.pixel_bytes()..], background);
        } else {
            image.clear(row, background);
        }
    });
}

/// Shares the `rows` of all targets out between the threads at once, as waking those takes as long as the work does.
fn for_each_row<'t, 'm: 't>(
    targets: impl Iterator<Item = &'t mut Target<'m>>,
    width: usize,
    rows: Range<usize>,
    work: impl Fn(Image, usize, &mut [u8]) + Sync,
) {
    let rows_per_task = TASK_PIXELS.div_ceil(width);
    let tasks = targets.flat_map(|Target { image, bytes }| {
        let (image, row_bytes) = (*image, width * image.pixel_bytes());
        let parts = bytes[rows.start * row_bytes..rows.end * row_bytes].chunks_mut(rows_per_task * row_bytes);
        parts.zip(rows.clone().step_by(rows_per_task)).map(move |(part, top)| (image, top, part))
    });
    share_out(tasks, |(image, top, part)| {
        part.chunks_mut(width * image.pixel_bytes()).zip(top..).for_each(|(row, y)| work(image, y, row));
    });
}
