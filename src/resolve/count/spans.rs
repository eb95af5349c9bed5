//! Reading the winners of a view as spans of one object. Twin of `shaders/parts/winners.wgsl`.

use crate::base::shared::shared_struct;
use crate::error::Result;
use crate::gpu::layout::{Store, keys_per_view};
use crate::gpu::source::Source;
use crate::gpu::tuning::GROUP;
use crate::gpu::{Batch, Workspace};
use crate::prepare::{Instance, PreparedScene, PrimitiveKind};
use crate::raster::KeyPlane;
use crate::raster::setup::{PixelRect, TILE};

/// A frame is read in strips of this many rows, so that a column of a strip has a bit for each pixel in one word.
pub(super) const STRIP_ROWS: usize = 32;

/// The keys of one view on the host.
#[derive(Clone, Copy)]
pub(crate) struct KeyPlanes<'k> {
    pub scene: &'k PreparedScene,
    pub size: [u32; 2],
    pub triangles: Option<&'k dyn KeyPlane>,
    pub points: Option<&'k dyn KeyPlane>,
}

/// Pixels side by side that one instance has won.
pub(super) struct Span<'s> {
    pub instance: &'s Instance,
    pub x: usize,
    pub y: usize,
    pub ties: &'s [u32],
}

impl KeyPlanes<'_> {
    pub(super) fn strip_count(&self) -> usize {
        (self.size[1] as usize).div_ceil(STRIP_ROWS)
    }

    /// Calls `each` with the spans in the part of `rect` that is in a strip.
    pub(super) fn for_each_span(&self, strip: usize, rect: PixelRect, mut each: impl FnMut(Span)) {
        let top = (strip * STRIP_ROWS) as i32;
        let rect = rect.intersect(PixelRect { top, bottom: top + STRIP_ROWS as i32 - 1, ..rect });
        if rect.is_empty() {
            return;
        }
        // Keys are read from the left side of a tile on.
        let (left, first_read) = (rect.left as usize, (rect.left & !(TILE - 1)) as usize);
        let columns = first_read..rect.right as usize + 1;
        let [triangles, points] =
            [self.triangles, self.points].map(|plane| plane.filter(|plane| !plane.is_untouched(columns.clone())));
        let [mut ranks, mut triangle_ties, mut point_ties] = [(); 3].map(|()| vec![0; columns.len()]);
        for y in rect.top as usize..=rect.bottom as usize {
            if let Some(points) = points {
                points.read(first_read, y, &mut ranks, &mut point_ties);
                self.split_row(PrimitiveKind::Points, [left, y], &point_ties[left - first_read..], &mut each);
            }
            if let Some(triangles) = triangles {
                triangles.read(first_read, y, &mut ranks, &mut triangle_ties);
                if points.is_some() {
                    // Only points that show have a key.
                    let pairs = triangle_ties.iter_mut().zip(&point_ties);
                    pairs.for_each(|(triangle, &point)| *triangle = if point == 0 { *triangle } else { 0 });
                }
                self.split_row(PrimitiveKind::Triangles, [left, y], &triangle_ties[left - first_read..], &mut each);
            }
        }
    }

    fn split_row(&self, kind: PrimitiveKind, [left, y]: [usize; 2], ties: &[u32], each: &mut impl FnMut(Span)) {
        let (instances, primitives) = instances_of(self.scene, kind);
        let mut end = 0;
        while let Some(empty) = ties[end..].iter().position(|&tie| tie != 0) {
            let start = end + empty;
            let next = instances.partition_point(|instance| instance.first_ordinal <= !ties[start]);
            let instance = &instances[next - 1];
            let ordinals = instance.first_ordinal..instances.get(next).map_or(primitives, |next| next.first_ordinal);
            end = start + ties[start..].iter().take_while(|&&tie| ordinals.contains(&!tie)).count();
            each(Span { instance, x: left + start, y, ties: &ties[start..end] });
        }
    }
}

/// The instances of one kind, and how many primitives they have.
fn instances_of(scene: &PreparedScene, kind: PrimitiveKind) -> (&[Instance], u32) {
    match kind {
        PrimitiveKind::Triangles => (&scene.meshes.instances, scene.meshes.primitives as u32),
        PrimitiveKind::Points => (&scene.clouds.instances, scene.clouds.primitives as u32),
    }
}

shared_struct! {
    /// What a counting kernel knows of a batch. An [`InstanceRange`] for each mesh and then each cloud follows it.
    pub(super) struct CountSettings {
        width: u32,
        height: u32,
        keys_per_view: u32,
        mesh_instances: u32,
        cloud_instances: u32,
        /// How many objects, or counters, the results have.
        results: u32,
        /// Not 0 if a bit for each pixel is wanted.
        writes_bits: u32,
    }
}

shared_struct! {
    /// The primitives of an instance, and where they are counted.
    pub(super) struct InstanceRange {
        first_ordinal: u32,
        primitives: u32,
        /// Its object, or its first counter.
        first_result: u32,
        /// Where its geometry's part of the counter table begins, and how many entries each primitive has there.
        first_entry: u32,
        entries: u32,
    }
}

pub(super) fn declare(source: &mut Source) {
    source.declare::<CountSettings>().declare::<InstanceRange>().constant("STRIP_ROWS", STRIP_ROWS);
}

/// Tells a counting kernel of a batch, and returns its workgroups. `describe` says where an instance is counted.
pub(super) fn write_settings(
    workspace: &mut Workspace,
    batch: &Batch,
    settings: CountSettings,
    describe: impl Fn(PrimitiveKind, &Instance) -> InstanceRange,
) -> Result<[usize; 3]> {
    let (scene, window) = (batch.scene(), batch.window);
    let settings = CountSettings {
        width: window.width() as u32,
        height: window.height() as u32,
        keys_per_view: keys_per_view(window) as u32,
        mesh_instances: scene.meshes.instances.len() as u32,
        cloud_instances: scene.clouds.instances.len() as u32,
        ..settings
    };
    let mut ranges = Vec::with_capacity(scene.source.objects.len());
    for kind in scene.primitive_kinds() {
        let (instances, primitives) = instances_of(scene, kind);
        let ends = instances[1..].iter().map(|next| next.first_ordinal).chain([primitives]);
        ranges.extend(instances.iter().zip(ends).map(|(instance, end)| InstanceRange {
            first_ordinal: instance.first_ordinal,
            primitives: end - instance.first_ordinal,
            ..describe(kind, instance)
        }));
    }
    workspace.replace(Store::Counting, "objects", &[bytemuck::bytes_of(&settings), bytemuck::cast_slice(&ranges)])?;
    Ok([window.width().div_ceil(GROUP as usize), window.height().div_ceil(STRIP_ROWS), batch.lists.len()])
}

impl CountSettings {
    pub fn new(results: usize, writes_bits: bool) -> Self {
        Self { results: results as u32, writes_bits: writes_bits.into(), ..Self::default() }
    }
}

impl InstanceRange {
    pub fn new(first_result: u32, first_entry: u32, entries: u32) -> Self {
        Self { first_result, first_entry, entries, ..Self::default() }
    }
}
