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
        views.iter().try_for_each(|view| view.check(&uploaded.scene().source.objects))?;
        let images: Vec<Image> = Image::ALL.into_iter().filter(|image| images.contains(image)).collect();
        let (mut first_pixels, mut pixels) = (Vec::new(), 0);
        for view in views {
            first_pixels.push(pixels);
            pixels += view.camera.pixel_count();
        }
        let bytes = images.iter().map(|image| (pixels * image.pixel_bytes()) as u64).max().unwrap_or(0);
        let limit = uploaded.gpu().map_or(u64::MAX, |on_gpu| on_gpu.device.gpu.device.limits().max_buffer_size);
        if bytes > limit {
            return Err(Error::Limit(format!(
                "an image of all views takes {bytes} bytes, and this GPU's limit is {limit}"
            )));
        }
        let allocate =
            |gpu: &Gpu| images.iter().map(|&image| image_buffer(gpu, image, pixels)).collect::<Result<Vec<_>>>();
        let on_gpu = self.try_gpu(uploaded, |on_gpu| Ok((on_gpu.device.clone(), allocate(&on_gpu.device.gpu)?)))?;

        if let Some((device, buffers)) = on_gpu.clone().filter(|_| !has_overlay(uploaded.scene(), &images, shading)) {
            let request = Request {
                images: images.clone(),
                shading: shading.clone(),
                wants_keys: false,
                device_buffers: Some(DeviceBuffers { buffers: &buffers, first_pixels: &first_pixels }),
            };
            let watcher = Watcher { request, is_complete: true.into() };
            self.drive(uploaded, views, &watcher)?;
            if watcher.is_complete.into_inner() {
                return Ok(DeviceImages { images, pixels, memory: Memory::Gpu(device, buffers) });
            }
        }

        let mut words: Vec<Vec<u64>> =
            images.iter().map(|image| vec![0; (pixels * image.pixel_bytes()).div_ceil(8)]).collect();
        let targets = images.iter().zip(&mut words).map(|(&image, words)| Target::new(image, words).split_off(pixels));
        self.render_into(uploaded, views, Images { targets: targets.collect(), ..Images::new().shading(shading) })?;
        let sent = on_gpu.map(|(device, buffers)| self.try_gpu(uploaded, |_| send(device, buffers, &words)));
        Ok(DeviceImages { images, pixels, memory: sent.transpose()?.flatten().unwrap_or(Memory::Host(words)) })
    }
}

fn image_buffer(gpu: &Gpu, image: Image, pixels: usize) -> Result<wgpu::Buffer> {
    let bytes = (pixels * image.pixel_bytes()).next_multiple_of(8) as u64;
    gpu.guarded(|| Ok(gpu.buffer("image", bytes, BufferUsages::COPY_SRC | BufferUsages::COPY_DST)))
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
        self.is_complete.fetch_and(matches!(arrival.keys, Keys::OnDevice), Ordering::Relaxed);
        Ok(())
    }
}
