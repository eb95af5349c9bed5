//! Images that stay on the device that drew them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use wgpu::BufferUsages;

use super::into_images::has_overlay;
use super::receiver::{Arrival, DeviceBuffers, Keys, Receiver, Request};
use super::uploaded::Uploaded;
use super::{Device, Renderer};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::prepare::PrimitiveKind;
use crate::raster::setup::Mvp;
use crate::resolve::shade::Shading;
use crate::resolve::{Image, Images, Target};
use crate::scene::View;

/// Images in the memory of the device that drew them: a GPU's, or the host's for the CPU back end. Each is one buffer,
/// with the types and the layout that [`Images`] has.
pub struct DeviceImages {
    images: Vec<Image>,
    pixels: usize,
    memory: Memory,
}

enum Memory {
    Gpu(Arc<Device>, Vec<wgpu::Buffer>),
    /// In words that are aligned for every type.
    Host(Vec<Vec<u64>>),
}

impl Renderer {
    /// As [`render_into`](Self::render_into), but the images stay on the device. They are finished when this returns.
    ///
    /// What only the host can resolve is made there and sent back: scenes with points, the tile-load picture, and
    /// frames or meshes that are too big for one of the GPU's buffers.
    ///
    /// # Errors
    /// If a view does not suit the scene, an image is bigger than a buffer can be, or the GPU fails.
    pub fn render_on_device(
        &self,
        uploaded: &Uploaded,
        views: &[View],
        images: &[Image],
        shading: &Shading,
    ) -> Result<DeviceImages> {
        let layout = ImageLayout::new(uploaded, views, images)?;
        if !layout.fits(uploaded) {
            let (bytes, limit) = (layout.bytes().max().unwrap_or(0), largest_buffer(uploaded));
            return Err(Error::Limit(format!(
                "an image of all views takes {bytes} bytes, and this GPU's limit is {limit}"
            )));
        }
        let finished = |memory| DeviceImages { images: layout.images.clone(), pixels: layout.pixels, memory };
        let allocate = |gpu: &Gpu| layout.bytes().map(|bytes| image_buffer(gpu, bytes)).collect::<Result<Vec<_>>>();
        let on_gpu = self.try_gpu(uploaded, |on_gpu| Ok((on_gpu.device.clone(), allocate(&on_gpu.device.gpu)?)))?;
        if let Some((device, buffers)) = on_gpu.clone().filter(|_| !has_overlay(uploaded.scene(), images, shading))
            && self.draw_on_device(uploaded, views, device_request(&layout, shading, &buffers))?
        {
            return Ok(finished(Memory::Gpu(device, buffers)));
        }

        let words = self.render_to_words(uploaded, views, &layout, (shading, 1))?;
        let sent = on_gpu.map(|(device, buffers)| self.try_gpu(uploaded, |_| send(device, buffers, &words)));
        Ok(finished(sent.transpose()?.flatten().unwrap_or(Memory::Host(words))))
    }

    /// Draws into the buffers of `request`, and returns whether the GPU could do all of that by itself.
    pub(super) fn draw_on_device(&self, uploaded: &Uploaded, views: &[View], request: Request) -> Result<bool> {
        let watcher = Watcher { request, is_complete: true.into() };
        self.drive(uploaded, views, &watcher)?;
        Ok(watcher.is_complete.into_inner())
    }

    /// The images in new memory of the host, in words that are aligned for every type.
    pub(super) fn render_to_words(
        &self,
        uploaded: &Uploaded,
        views: &[View],
        layout: &ImageLayout,
        (shading, samples): (&Shading, u32),
    ) -> Result<Vec<Vec<u64>>> {
        let mut words: Vec<Vec<u64>> = layout.bytes().map(|bytes| vec![0; bytes.div_ceil(8)]).collect();
        let target =
            |(&image, words): (&Image, _)| Target::new::<u64>(image, Vec::as_mut_slice(words)).split_off(layout.pixels);
        let targets = layout.images.iter().zip(&mut words).map(target).collect();
        self.render_into(uploaded, views, Images { targets, shading: shading.clone(), samples })?;
        Ok(words)
    }
}

/// Some images of some views, each with all the views end to end.
pub(super) struct ImageLayout {
    /// Each once, in the order of [`Image::ALL`].
    pub images: Vec<Image>,
    /// Where each view begins.
    first_pixels: Vec<usize>,
    pixels: usize,
}

impl ImageLayout {
    /// It fails if a view does not suit the scene.
    pub fn new(uploaded: &Uploaded, views: &[View], images: &[Image]) -> Result<Self> {
        let (mut first_pixels, mut pixels) = (Vec::new(), 0);
        for view in views {
            view.check(&uploaded.scene().source.objects)?;
            first_pixels.push(pixels);
            pixels += view.camera.pixel_count();
        }
        Ok(Self {
            images: Image::ALL.into_iter().filter(|image| images.contains(image)).collect(),
            first_pixels,
            pixels,
        })
    }

    /// The size of each image.
    pub fn bytes(&self) -> impl Iterator<Item = usize> {
        self.images.iter().map(|image| self.pixels * image.pixel_bytes())
    }

    pub fn fits(&self, uploaded: &Uploaded) -> bool {
        self.bytes().all(|bytes| bytes as u64 <= largest_buffer(uploaded))
    }
}

fn largest_buffer(uploaded: &Uploaded) -> u64 {
    uploaded.gpu().map_or(u64::MAX, |on_gpu| on_gpu.device.gpu.device.limits().max_buffer_size)
}

/// The request that has a GPU resolve the images into `buffers`, one for each.
pub(super) fn device_request<'r>(
    layout: &'r ImageLayout,
    shading: &Shading,
    buffers: &'r [wgpu::Buffer],
) -> Request<'r> {
    let device_buffers = Some(DeviceBuffers { buffers, first_pixels: &layout.first_pixels });
    Request { images: layout.images.clone(), shading: shading.clone(), device_buffers, ..Request::default() }
}

fn image_buffer(gpu: &Gpu, bytes: usize) -> Result<wgpu::Buffer> {
    let bytes = bytes.next_multiple_of(8) as u64;
    gpu.guarded(|| {
        Ok(gpu.buffer("image", bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST))
    })
}

fn send(device: Arc<Device>, buffers: Vec<wgpu::Buffer>, words: &[Vec<u64>]) -> Result<Memory> {
    let mut workspace = device.workspace();
    let (mapping, ()) = workspace.submit(0, |workspace| {
        let write = |(buffer, words): (_, &Vec<u64>)| {
            workspace.commands.write(&device.gpu, buffer, 0, [bytemuck::cast_slice(words)])
        };
        buffers.iter().zip(words).try_for_each(write)
    })?;
    workspace.finish(mapping, |_| Memory::Gpu(device, buffers))
}

impl DeviceImages {
    /// Copies some of the images to memory of yours. The picture is as it was shaded.
    ///
    /// # Errors
    /// If one was not rendered, a slice has not exactly one place for each pixel, or the GPU fails.
    pub fn read(&self, images: Images) -> Result<()> {
        images.check(self.pixels)?;
        for Target { image, bytes } in images.targets {
            let Some(place) = self.images.iter().position(|&rendered| rendered == image) else {
                return Err(Error::Options(format!("{image:?} is not among the images that were rendered")));
            };
            match &self.memory {
                Memory::Host(words) => bytes.copy_from_slice(&bytemuck::cast_slice(&words[place])[..bytes.len()]),
                Memory::Gpu(device, buffers) => device.workspace().download(&buffers[place], bytes)?,
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for DeviceImages {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "DeviceImages({:?}, {} pixels)", self.images, self.pixels)
    }
}

/// Notes whether a GPU has resolved every view by itself.
struct Watcher<'r> {
    request: Request<'r>,
    is_complete: AtomicBool,
}

impl<'a> Receiver<'a> for Watcher<'_> {
    type Error = Error;

    fn request(&self) -> &Request<'_> {
        &self.request
    }

    fn receive(&self, _: usize, arrival: Arrival<'_, 'a>) -> Result<()> {
        // The host has only a stand-in for vertices that were gathered on the GPU.
        let has_host_refit =
            || arrival.list.mvps(PrimitiveKind::Triangles).iter().any(|mvp| mvp.first_refitted == Mvp::ON_HOST);
        let is_right = self.request.given.is_none() || !has_host_refit();
        self.is_complete.fetch_and(is_right && matches!(arrival.keys, Keys::OnDevice), Ordering::Relaxed);
        Ok(())
    }
}
