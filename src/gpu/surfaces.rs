//! What the shading stage reads of a scene: its meshes with all their attributes, and their materials.
//!
//! Clusters will not do here. A key names a triangle by its index, which no cluster can be found by.

use std::borrow::Cow;

use rayon::prelude::*;
use wgpu::BufferUsages;

use super::commands::Commands;
use super::device::Gpu;
use super::pages::Page;
use crate::base::shared::shared_struct;
use crate::error::{Error, Result};
use crate::prepare::appearance::{Mipmap, PackedNormal, Paint};
use crate::prepare::catalog::Catalog;
use crate::raster::setup::Uvs;
use crate::scene::MeshData;

/// The place of something that a mesh or a paint does not have.
pub(super) const ABSENT: u32 = u32::MAX;

shared_struct! {
    /// Where the arrays of a mesh begin among the words, and which paints are its own.
    pub(super) struct MeshRecord {
        triangles: u32,
        positions: u32,
        /// One for each corner of each triangle.
        normals: u32,
        colors: u32,
        uvs: u32,
        first_paint: u32,
        paints: u32,
    }
}

shared_struct! {
    /// A [`Paint`] with its texture.
    pub(super) struct PaintRecord {
        factor: [f32; 3],
        first_triangle: u32,
        size: [u32; 2],
        wrap: [u32; 2],
        /// The place of a list that has the place of each level's texels.
        levels: u32,
        last_level: u32,
        is_masked: u32,
        padding: u32,
    }
}

/// A scene's meshes and materials on the GPU.
pub(crate) struct Surfaces {
    /// The mesh records, the paint records and the words, bound as a page's three buffers are.
    pub(super) bind_group: wgpu::BindGroup,
}

impl Surfaces {
    /// Fails if they do not fit one binding, or the memory.
    pub fn upload(gpu: &Gpu, catalog: &Catalog, with_normals: bool) -> Result<Self> {
        let geometries = &catalog.meshes.geometries;
        let all_paints = catalog.appearance.paints(geometries);
        let normals = with_normals.then(|| catalog.appearance.normals(geometries));

        let mut words = Words::default();
        let textures: Vec<_> = all_paints.mipmaps.iter().map(|mipmap| words.add_texture(mipmap)).collect();
        let (mut meshes, mut paints) = (Vec::new(), Vec::new());
        for (number, ((mesh, _), runs)) in geometries.iter().zip(&all_paints.runs).enumerate() {
            let arrays = words.add_mesh(&mesh.0, normals.map(|normals| normals[number].as_slice()));
            meshes.push(MeshRecord { first_paint: paints.len() as u32, paints: runs.len() as u32, ..arrays });
            paints.extend(runs.iter().map(|&Paint { first_triangle, factor, mipmap }| {
                let plain = PaintRecord { levels: ABSENT, ..PaintRecord::default() };
                PaintRecord { factor: factor.into(), first_triangle, ..mipmap.map_or(plain, |index| textures[index]) }
            }));
        }

        let mut commands = Commands::new(gpu);
        let mut filled = |label, pieces: &[&[u8]]| {
            let bytes = pieces.iter().map(|piece| piece.len() as u64).sum();
            if bytes > gpu.buffer_limit {
                return Err(Error::Limit(format!("the {label} do not fit a GPU buffer")));
            }
            let buffer =
                gpu.guarded(|| Ok(gpu.buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST)))?;
            gpu.guarded(|| commands.write(gpu, &buffer, 0, pieces.iter().copied()))?;
            Ok(buffer)
        };
        let buffers = [
            filled("meshes", &[bytemuck::cast_slice(&meshes)])?,
            filled("paints", &[bytemuck::cast_slice(&paints)])?,
            filled("attributes", &words.pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?,
        ];
        gpu.guarded(|| {
            gpu.wait(commands.submit(gpu)?)?;
            Ok(Self { bind_group: Page::new(gpu, &buffers, 0..0).bind_group })
        })
    }
}

/// Arrays that are to lie end to end. Places are counted in words, and are right if all fit a buffer.
#[derive(Default)]
struct Words<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    count: usize,
}

impl<'a> Words<'a> {
    fn add_bytes(&mut self, bytes: Cow<'a, [u8]>) -> u32 {
        let place = self.count as u32;
        self.count += bytes.len() / 4;
        self.pieces.push(bytes);
        place
    }

    fn add<T: bytemuck::Pod>(&mut self, items: &'a [T]) -> u32 {
        self.add_bytes(bytemuck::cast_slice(items).into())
    }

    fn add_converted<T: bytemuck::Pod>(&mut self, items: Vec<T>) -> u32 {
        self.add_bytes(bytemuck::cast_slice(&items).to_vec().into())
    }

    fn add_mesh(&mut self, mesh: &'a MeshData, normals: Option<&'a [PackedNormal]>) -> MeshRecord {
        let colors = mesh.colors.as_ref().map(|colors| colors.par_iter().map(|&[r, g, b]| [r, g, b, 0]).collect());
        let uvs = mesh.uvs.as_ref().map(|uvs| uvs.par_iter().copied().map(Uvs::usable).collect());
        MeshRecord {
            triangles: self.add(&mesh.triangles),
            positions: self.add(&mesh.positions),
            normals: normals.map_or(ABSENT, |normals| self.add(normals)),
            colors: colors.map_or(ABSENT, |colors| self.add_converted(colors)),
            uvs: uvs.map_or(ABSENT, |uvs| self.add_converted(uvs)),
            ..MeshRecord::default()
        }
    }

    fn add_texture(&mut self, mipmap: &'a Mipmap) -> PaintRecord {
        let levels = (0..=mipmap.last_level()).map(|level| self.add(mipmap.level(level).texels)).collect();
        PaintRecord {
            size: [mipmap.level(0).width, mipmap.level(0).height],
            wrap: mipmap.wrap().map(|wrap| wrap as u32),
            levels: self.add_converted(levels),
            last_level: mipmap.last_level() as u32,
            is_masked: mipmap.is_masked.into(),
            ..PaintRecord::default()
        }
    }
}
