//! glTF meshes: all the triangles of one become a mesh, and all its points a cloud.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use glam::DAffine2;
use rayon::prelude::*;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::materials::MaterialWithUvs;
use super::schema::{self, Primitive, Root, item};
use crate::io::Parsed;
use crate::io::mesh::{Attribute, Faces, Polygons, color, vertex_index};
use crate::io::model::Warnings;
use crate::scene::{Geometry, Material};

const POINTS: u32 = 0;
const LINES: RangeInclusive<u32> = 1..=3;
const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;
/// Colours multiply, so this is what a primitive has when only its neighbours have colours.
const WHITE: [u8; 3] = [u8::MAX; 3];

/// The geometries of each of the file's meshes.
pub(super) fn read(
    root: &Root,
    buffers: &Buffers,
    materials: &[MaterialWithUvs],
    warnings: &mut Warnings,
) -> Parsed<Vec<Vec<Geometry>>> {
    for primitive in root.meshes.iter().flat_map(|mesh| &mesh.primitives) {
        let corners = primitive.indices.or_else(|| primitive.attributes.get("POSITION").copied());
        let corner_count = corners.and_then(|accessor| root.accessors.get(accessor)).map_or(0, |found| found.count);
        match primitive.mode.unwrap_or(TRIANGLES) {
            TRIANGLES if corner_count % 3 != 0 => warnings.add("corners after the last whole triangle are not drawn"),
            mode if LINES.contains(&mode) => warnings.add("lines are not drawn"),
            _ => {}
        }
    }
    let reader = Reader { root, buffers, materials };
    let meshes: Vec<_> = root.meshes.par_iter().map(|mesh| reader.mesh(mesh)).collect();
    meshes.into_iter().enumerate().map(|(index, mesh)| mesh.map_err(|cause| format!("mesh {index}: {cause}"))).collect()
}

struct Reader<'a> {
    root: &'a Root,
    buffers: &'a Buffers<'a>,
    materials: &'a [MaterialWithUvs],
}

/// The primitives of one kind, end to end. An attribute reaches as far as the last primitive that has it.
#[derive(Default)]
struct Gathered {
    positions: Vec<[f64; 3]>,
    normals: Vec<[f32; 3]>,
    colors: Vec<[u8; 3]>,
    uvs: Vec<[f32; 2]>,
    corners: Vec<u32>,
    source_vertices: Vec<u32>,
    source_count: usize,
    materials: Vec<(usize, Option<Material>)>,
}

impl Reader<'_> {
    fn mesh(&self, mesh: &schema::Mesh) -> Parsed<Vec<Geometry>> {
        let (mut triangles, mut points) = (Gathered::default(), Gathered::default());
        let first_numbers = self.first_vertex_numbers(mesh);
        for (index, primitive) in mesh.primitives.iter().enumerate() {
            match primitive.mode.unwrap_or(TRIANGLES) {
                POINTS => self.add_points(primitive, &mut points),
                mode @ (TRIANGLES | STRIP | FAN) => {
                    self.add_triangles(primitive, mode, first_numbers[index], &mut triangles)
                }
                mode if LINES.contains(&mode) => Ok(()),
                mode => Err(format!("unknown mode {mode}")),
            }
            .map_err(|cause| format!("primitive {index}: {cause}"))?;
        }
        let mut geometries = Vec::new();
        if !triangles.corners.is_empty() {
            geometries.push(Geometry::Mesh(triangles.into_polygons().into_mesh()?));
        }
        if !points.positions.is_empty() {
            geometries.push(Geometry::Cloud(points.into_polygons().into_cloud()?));
        }
        Ok(geometries)
    }

    /// For each primitive, the number of its first vertex. Numbers run on through the `POSITION` accessors, each once.
    fn first_vertex_numbers(&self, mesh: &schema::Mesh) -> Vec<usize> {
        let (mut first_of_accessor, mut next) = (HashMap::new(), 0_usize);
        let first_number = |primitive: &Primitive| {
            let Some(&accessor) = primitive.attributes.get("POSITION") else { return next };
            *first_of_accessor.entry(accessor).or_insert_with(|| {
                let first = next;
                next = first.saturating_add(self.root.accessors.get(accessor).map_or(0, |found| found.count));
                first
            })
        };
        mesh.primitives.iter().map(first_number).collect()
    }

    fn add_points(&self, primitive: &Primitive, into: &mut Gathered) -> Parsed<()> {
        let Some(positions) = self.attribute(primitive, "POSITION", 3..=3)? else { return Ok(()) };
        self.add_vertices(primitive, &positions, &self.indices(primitive, positions.count)?, into)
    }

    fn add_triangles(&self, primitive: &Primitive, mode: u32, first_number: usize, into: &mut Gathered) -> Parsed<()> {
        let Some(positions) = self.attribute(primitive, "POSITION", 3..=3)? else { return Ok(()) };
        let mut indices = self.indices(primitive, positions.count)?;
        let used = keep_used_vertices(&mut indices, positions.count);
        let material = primitive.material.map(|index| item(self.materials, index, "material")).transpose()?;
        let first_vertex = into.positions.len() as u32;
        self.add_vertices(primitive, &positions, &used, into)?;
        let too_many = || format!("the mesh has more vertices than the limit of {}", u32::MAX);
        u32::try_from(first_number.saturating_add(positions.count)).map_err(|_| too_many())?;
        into.source_count = into.source_count.max(first_number + positions.count);
        into.source_vertices.extend(used.iter().map(|vertex| first_number as u32 + vertex));
        let uvs_added = self.add_uvs(primitive, &positions, &used, material, into);
        // Without a texture, a model is drawn whatever is wrong with its texture coordinates.
        if material.is_some_and(|found| found.material.texture.is_some()) {
            uvs_added?;
        }

        let has_uvs = into.uvs.len() == into.positions.len();
        let run_material = material.map(|MaterialWithUvs { material, .. }| Material {
            texture: material.texture.clone().filter(|_| has_uvs),
            ..*material
        });
        into.materials.push((into.corners.len() / 3, run_material));
        let count = if mode == TRIANGLES { indices.len() / 3 } else { indices.len().saturating_sub(2) };
        let triangles = (0..count).map(|i| match mode {
            STRIP => [i, i + 1 + i % 2, i + 2 - i % 2],
            FAN => [i + 1, i + 2, 0],
            _ => [3 * i, 3 * i + 1, 3 * i + 2],
        });
        into.corners.extend(triangles.flatten().map(|at| first_vertex.wrapping_add(indices[at])));
        Ok(())
    }

    /// A primitive's indices, which count up if it has none of its own.
    fn indices(&self, primitive: &Primitive, vertex_count: usize) -> Parsed<Vec<u32>> {
        let Some(accessor) = primitive.indices else {
            self.buffers.claim(vertex_count)?;
            return Ok((0..vertex_count).map(|index| index as u32).collect());
        };
        let accessor = Accessor::new(self.root, self.buffers, accessor, 1..=1)?;
        self.buffers.claim(accessor.count)?;
        (0..accessor.count).map(|at| vertex_index(accessor.get::<1>(at)[0], vertex_count as u64)).collect()
    }

    fn add_vertices(
        &self,
        primitive: &Primitive,
        positions: &Accessor,
        used: &[u32],
        into: &mut Gathered,
    ) -> Parsed<()> {
        self.buffers.claim(used.len())?;
        let attribute = |name, widths| self.vertex_attribute(primitive, name, widths, positions);
        let (first, used) =
            (into.positions.len(), used.par_iter().with_min_len(1 << 12).map(|&vertex| vertex as usize));
        into.positions.par_extend(used.clone().map(|vertex| positions.get::<3>(vertex)));
        if let Some(normals) = attribute("NORMAL", 3..=3)? {
            into.normals.resize(first, [0.0; 3]);
            into.normals.par_extend(used.clone().map(|vertex| normals.get(vertex).map(|n| n as f32)));
        }
        if let Some(colors) = attribute("COLOR_0", 3..=4)? {
            into.colors.resize(first, WHITE);
            into.colors.par_extend(used.map(|vertex| colors.get(vertex).map(color::linear_to_srgb_byte)));
        }
        Ok(())
    }

    /// Adds the texture coordinates of the vertices that were added last: those of the texture, or else the first set.
    fn add_uvs(
        &self,
        primitive: &Primitive,
        positions: &Accessor,
        used: &[u32],
        material: Option<&MaterialWithUvs>,
        into: &mut Gathered,
    ) -> Parsed<()> {
        let (name, transform) = match material.and_then(|found| found.uvs.as_ref()) {
            Some((name, transform)) => (name.as_str(), *transform),
            None => ("TEXCOORD_0", DAffine2::IDENTITY),
        };
        if let Some(uvs) = self.vertex_attribute(primitive, name, 2..=2, positions)? {
            let placed = |&vertex: &u32| transform.transform_point2(uvs.get(vertex as usize).into());
            into.uvs.resize(into.positions.len() - used.len(), [0.0; 2]);
            into.uvs.par_extend(used.par_iter().with_min_len(1 << 12).map(placed).map(|uv| uv.as_vec2().to_array()));
        }
        Ok(())
    }

    /// An attribute that has an element for each of `positions`.
    fn vertex_attribute(
        &self,
        primitive: &Primitive,
        name: &str,
        widths: RangeInclusive<usize>,
        positions: &Accessor,
    ) -> Parsed<Option<Accessor<'_>>> {
        match self.attribute(primitive, name, widths)? {
            Some(short) if short.count < positions.count => {
                Err(format!("{name} has a count of {}, and POSITION of {}", short.count, positions.count))
            }
            found => Ok(found),
        }
    }

    fn attribute(
        &self,
        primitive: &Primitive,
        name: &str,
        widths: RangeInclusive<usize>,
    ) -> Parsed<Option<Accessor<'_>>> {
        primitive.attributes.get(name).map(|&index| Accessor::new(self.root, self.buffers, index, widths)).transpose()
    }
}

/// The vertices to read, with `indices` changed to count among them. Thousands of primitives may each use a little of
/// one big accessor, and must not each get a copy of it.
fn keep_used_vertices(indices: &mut [u32], vertex_count: usize) -> Vec<u32> {
    if vertex_count <= indices.len() {
        return (0..vertex_count).map(|vertex| vertex as u32).collect();
    }
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    for index in indices {
        *index = used.partition_point(|vertex| vertex < index) as u32;
    }
    used
}

impl Gathered {
    fn into_polygons(self) -> Polygons {
        fn whole<T: Copy>(mut values: Vec<T>, count: usize, filler: T) -> Option<Attribute<T>> {
            (!values.is_empty()).then(|| {
                values.resize(count, filler);
                Attribute::PerVertex(values)
            })
        }
        let count = self.positions.len();
        Polygons {
            positions: self.positions,
            faces: Faces::of_triangles(self.corners),
            normals: whole(self.normals, count, [0.0; 3]),
            colors: whole(self.colors, count, WHITE),
            uvs: whole(self.uvs, count, [0.0; 2]),
            is_v_flipped: false,
            source_vertices: Some(self.source_vertices),
            source_count: Some(self.source_count),
            materials: self.materials,
        }
    }
}
