//! The peer on the same GPU: an ordinary render pipeline, with vertex and index buffers and a depth test.
//!
//! It does less than we do. Its ties, its snapping and its depth are the hardware's, and differ between GPUs.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use crate::error::{Error, Result};
use crate::gpu::{self, Gpu};
use crate::prepare::{PosedScene, PreparedScene, PrimitiveKind};
use crate::raster::DrawList;
use crate::scene::camera::Camera;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Instance {
    rows: [[f32; 4]; 4],
    first_ordinal: u32,
}

struct MeshBuffers {
    positions: wgpu::Buffer,
    indices: wgpu::Buffer,
    instances: Range<u32>,
}

pub(super) struct Pipeline<'a> {
    gpu: &'a Gpu,
    scene: &'a Arc<PreparedScene>,
    pipeline: wgpu::RenderPipeline,
    meshes: Vec<MeshBuffers>,
    instances: wgpu::Buffer,
    ids: wgpu::Texture,
    depth: wgpu::Texture,
    /// Its mapping is how a frame is waited for, in the same way as ours are.
    flag: wgpu::Buffer,
}

/// Opens the best adapter, if a fragment shader there can tell which triangle it draws.
pub(super) fn open() -> Result<Gpu> {
    let adapter = gpu::adapters()
        .into_iter()
        .next()
        .filter(|adapter| adapter.features().contains(wgpu::Features::PRIMITIVE_INDEX));
    let adapter =
        adapter.ok_or_else(|| Error::Device("no adapter gives a render pipeline the ids of triangles".into()))?;
    Gpu::open_with(&adapter, &Default::default(), wgpu::Features::PRIMITIVE_INDEX)
}

impl<'a> Pipeline<'a> {
    pub fn new(gpu: &'a Gpu, scene: &'a Arc<PreparedScene>, camera: &Camera) -> Result<Self> {
        let filled = |contents: &[u8], usage| match contents.len() as u64 <= gpu.device.limits().max_buffer_size {
            true => {
                Ok(gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage }))
            }
            false => Err(Error::Device("the mesh is too big for one vertex or index buffer".into())),
        };
        let mut next_instance = 0;
        let meshes = scene.meshes.geometries.iter().zip(&scene.meshes.instances_of).map(|(mesh, instances)| {
            let first = next_instance;
            next_instance += instances.len() as u32;
            Ok(MeshBuffers {
                positions: filled(bytemuck::cast_slice(&mesh.data().vertices.positions), BufferUsages::VERTEX)?,
                indices: filled(bytemuck::cast_slice(&mesh.data().triangles), BufferUsages::INDEX)?,
                instances: first..next_instance,
            })
        });
        let instance_bytes = (scene.meshes.instances.len() * size_of::<Instance>()) as u64;
        gpu.guarded(|| {
            Ok(Self {
                gpu,
                scene,
                pipeline: compile(&gpu.device),
                meshes: meshes.collect::<Result<_>>()?,
                instances: gpu.buffer("instances", instance_bytes, BufferUsages::VERTEX | BufferUsages::COPY_DST),
                ids: attachment(&gpu.device, camera, TextureFormat::R32Uint),
                depth: attachment(&gpu.device, camera, TextureFormat::Depth32Float),
                flag: gpu.buffer("flag", 8, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
            })
        })
    }

    /// Depth is reversed, as is usual for f32: 1 at the near plane.
    fn instances(&self, camera: &Camera) -> Vec<Instance> {
        let list = DrawList::new(PosedScene::at_rest(self.scene, camera), &Default::default());
        let viewport = &list.projection.viewport;
        let [half_width, half_height] = viewport.centre.map(|subpixels| subpixels as f32);
        let farthest = list.mesh_footprint().map_or(1.0, |footprint| footprint.most_depth);
        let instance = |&instance: &u32| {
            let mvp = &list.mvps(PrimitiveKind::Triangles)[instance as usize];
            let from_stored = |row: Vec4| row - Vec4::W * row.truncate().dot(mvp.anchor.into());
            let [x, y, depth] = mvp.rows.map(Vec4::from).map(from_stored);
            let (z, w) = if camera.perspective {
                (Vec4::W * viewport.near, depth)
            } else {
                (Vec4::W - depth / farthest, Vec4::W)
            };
            Instance { rows: [x / half_width, -y / half_height, z, w].map(Into::into), first_ordinal: !mvp.first_tie }
        };
        self.scene.meshes.instances_of.iter().flatten().map(instance).collect()
    }

    /// Draws a frame and waits for it.
    pub fn draw(&self, camera: &Camera) -> Result<()> {
        let [ids, depth] = [&self.ids, &self.depth].map(|texture| texture.create_view(&Default::default()));
        self.gpu.queue.write_buffer(&self.instances, 0, bytemuck::cast_slice(&self.instances(camera)));
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &ids,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(1, self.instances.slice(..));
        for mesh in &self.meshes {
            pass.set_vertex_buffer(0, mesh.positions.slice(..));
            pass.set_index_buffer(mesh.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..(mesh.indices.size() / 4) as u32, 0, mesh.instances.clone());
        }
        drop(pass);
        encoder.clear_buffer(&self.flag, 0, None);
        self.finish(encoder, &self.flag, |_| ())
    }

    /// The ordinal in each pixel of the last frame, and -1 where there is none.
    pub fn ordinals(&self) -> Result<Vec<i64>> {
        let size = self.ids.size();
        let stride = (4 * size.width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let bytes = u64::from(stride) * u64::from(size.height);
        let buffer = &self.gpu.buffer("ids", bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(self.ids.as_image_copy(), wgpu::TexelCopyBufferInfo { buffer, layout }, size);
        self.finish(encoder, buffer, |bytes| {
            let pixels = bytes.chunks(stride as usize).flat_map(|row| &row.as_chunks().0[..size.width as usize]);
            pixels.map(|&pixel| i64::from(u32::from_le_bytes(pixel)) - 1).collect()
        })
    }

    fn finish<T>(
        &self,
        encoder: wgpu::CommandEncoder,
        buffer: &wgpu::Buffer,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let gpu = self.gpu;
        gpu.guarded(|| gpu.read(gpu.map(buffer, buffer.size(), gpu.submit(Some(encoder))?), read))
    }
}

fn attachment(device: &wgpu::Device, camera: &Camera, format: TextureFormat) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: camera.width, height: camera.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

fn compile(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("../../../shaders/pipeline.wgsl"));
    let per_vertex = wgpu::VertexBufferLayout {
        array_stride: size_of::<[f32; 3]>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    };
    let per_instance = wgpu::VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: wgpu::VertexStepMode::Instance,
        attributes: &wgpu::vertex_attr_array![
            1 => Float32x4, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Uint32,
        ],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(per_vertex), Some(per_instance)],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: TextureFormat::Depth32Float,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(TextureFormat::R32Uint.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
