//! Drawing from and to CUDA's memory.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::Renderer;
use super::device_images::{ImageLayout, device_request};
use super::device_vertices::InBuffer;
use super::into_images::has_overlay;
use super::uploaded::Uploaded;
use crate::base::sync::lock;
use crate::cuda::{self, Array, Context, Lease, Link, Memory, Vertices};
use crate::error::{Error, Result};
use crate::resolve::Image;
use crate::resolve::shade::Shading;
use crate::scene::View;

const NEEDS_THE_HOST: &str = "the frame is too big for the GPU, or its new vertices need the host: for alpha masks, \
                              for the CPU binner, or since they are not finite or reach very far";

/// What [`Renderer::render_to_cuda`] is to make, and the vertices that it takes from CUDA.
#[derive(Clone, Debug)]
#[must_use]
pub struct CudaJob {
    images: Vec<Image>,
    shading: Shading,
    samples: u32,
    device: Option<u32>,
    /// Each with its view and its object.
    vertices: Vec<(usize, usize, Vertices)>,
}

impl CudaJob {
    /// A job for these images.
    pub fn new(images: &[Image]) -> Self {
        Self { images: images.into(), shading: Shading::new(), samples: 1, device: None, vertices: Vec::new() }
    }

    /// How the picture is coloured, and how many samples anti-alias its meshes.
    pub fn shading(self, shading: &Shading, samples: u32) -> Self {
        Self { shading: shading.clone(), samples, ..self }
    }

    /// CUDA's number for the device that gets the images. The default is the one that draws, or else that of the
    /// vertices, or else 0.
    pub fn device(self, ordinal: u32) -> Self {
        Self { device: Some(ordinal), ..self }
    }

    /// As [`View::vertices`], for the view with this number.
    pub fn vertices(mut self, view: usize, object: usize, vertices: Vertices) -> Self {
        self.vertices.push((view, object, vertices));
        self
    }
}

impl Renderer {
    /// As [`render_into`](Self::render_into), but each image of the job is a new array in CUDA's memory, in the job's
    /// order. It waits for the work of all CUDA's streams first, and the images are finished when it returns.
    ///
    /// Where Vulkan and CUDA share the GPU, nothing crosses the bus. Otherwise, and for what only the host can draw,
    /// the same bits are copied through the host, and [a warning](Self::take_warnings) says so once.
    ///
    /// # Errors
    /// If there is no CUDA, a view does not suit the scene, an image is named twice, or the GPU fails.
    pub fn render_to_cuda(&self, uploaded: &Uploaded, views: &[View], job: &CudaJob) -> Result<Vec<Array>> {
        let layout = ImageLayout::new(uploaded, views, &job.images)?;
        if layout.images.len() != job.images.len() {
            return Err(Error::Options("an image is named twice".into()));
        }
        for &(view, object, vertices) in &job.vertices {
            if view >= views.len() {
                return Err(Error::Geometry(format!("there is no view {view}: the call has {}", views.len())));
            }
            View::check_count(&uploaded.scene().source.objects, object, vertices.count)?;
        }
        let link = uploaded.gpu().map(|on_gpu| on_gpu.device.cuda.get_or_try(|| Link::open(&on_gpu.device.gpu)));
        let link = link.transpose()?.and_then(Option::as_ref);
        let given_device = job.vertices.first().map(|(.., vertices)| vertices.device);
        let ordinal = job.device.or(link.map(|link| link.context.ordinal)).or(given_device).unwrap_or(0);

        let is_on_one_device = job.vertices.iter().all(|(.., vertices)| vertices.device == ordinal);
        let is_anti_aliased = job.samples != 1 && job.images.contains(&Image::Color);
        let reason = match link.filter(|link| link.context.ordinal == ordinal && is_on_one_device) {
            None if uploaded.gpu().is_none() => "the CPU draws, and no GPU through Vulkan",
            None => "the GPU that draws cannot share memory with that CUDA device",
            Some(_) if is_anti_aliased || has_overlay(uploaded.scene(), &job.images, &job.shading) => {
                "points, anti-aliasing and the tile load are finished on the host"
            }
            Some(link) => match self.try_gpu(uploaded, |_| self.draw_shared(link, uploaded, views, job, &layout))? {
                Some(Some(leases)) => {
                    return Ok(in_order_of(job, &layout, leases.into_iter().map(Memory::Shared).map(Array)));
                }
                _ => NEEDS_THE_HOST,
            },
        };
        let arrays = self.draw_through_host(&self.cuda_context(ordinal)?, uploaded, views, job, &layout)?;
        if lock(&self.shared.cuda.reasons_given).insert(reason) {
            self.warn(format!("CUDA's arrays are copied through the host, as {reason}"));
        }
        Ok(in_order_of(job, &layout, arrays))
    }

    /// There is nothing if the GPU cannot do the whole job.
    fn draw_shared(
        &self,
        link: &Arc<Link>,
        uploaded: &Uploaded,
        views: &[View],
        job: &CudaJob,
        layout: &ImageLayout,
    ) -> Result<Option<Vec<Lease>>> {
        // Each byte is copied once. A snapshot also keeps later changes from reaching the shaders.
        let spans = cuda::joined_spans(job.vertices.iter().map(|(.., vertices)| vertices.bytes()).collect());
        let (mut places, mut bytes) = (Vec::new(), 0);
        for (_, span_bytes) in &spans {
            places.push(bytes as u64);
            bytes += span_bytes;
        }
        if !layout.fits(uploaded) || bytes > i32::MAX as usize {
            return Ok(None);
        }
        let given = (!job.vertices.is_empty()).then(|| link.lease(bytes)).transpose()?;
        let leases: Vec<Lease> = layout.bytes().map(|bytes| link.lease(bytes)).collect::<Result<_>>()?;
        let copies = given.iter().flat_map(|given| {
            spans.iter().zip(&places).map(|(&(source, bytes), place)| (given.address() + place, source, bytes))
        });
        // SAFETY: whoever made the vertices has vouched for their spans, and the lease has room for all of them.
        unsafe { link.context.copy_and_wait(copies) }?;

        let buffers: Vec<_> = leases.iter().map(|lease| lease.buffer().clone()).collect();
        let request = device_request(layout, &job.shading, &buffers);
        let in_buffer = |&(view, object, vertices): &(usize, usize, Vertices)| {
            let (address, _) = vertices.bytes();
            let span = spans.partition_point(|&(start, _)| start <= address) - 1;
            let place = places[span] + (address - spans[span].0);
            let first = (place / 4) as i64 - vertices.span().start;
            (view, InBuffer { object, first: first as i32, strides: vertices.strides.map(|stride| stride as i32) })
        };
        let deformed: Vec<_> = job.vertices.iter().map(in_buffer).collect();
        let is_complete = match &given {
            Some(given) => self.draw_from_buffer(uploaded, views, (given.buffer(), &deformed), request)?,
            None => self.draw_on_device(uploaded, views, request)?,
        };
        given.into_iter().for_each(Lease::switch_to_cuda);
        Ok(is_complete.then_some(leases))
    }

    fn draw_through_host(
        &self,
        context: &Arc<Context>,
        uploaded: &Uploaded,
        views: &[View],
        job: &CudaJob,
        layout: &ImageLayout,
    ) -> Result<Vec<Array>> {
        let mut downloaded = HashMap::new();
        for &(.., vertices) in &job.vertices {
            if let Entry::Vacant(place) = downloaded.entry(vertices) {
                place.insert(vertices.download()?);
            }
        }
        let mut views: Vec<View> = views.to_vec();
        for (view, object, vertices) in &job.vertices {
            views[*view] = views[*view].clone().vertices(*object, &downloaded[vertices]);
        }
        let words = self.render_to_words(uploaded, &views, layout, (&job.shading, job.samples))?;
        let upload = |(words, bytes): (&Vec<u64>, usize)| cuda::upload(context, &bytemuck::cast_slice(words)[..bytes]);
        words.iter().zip(layout.bytes()).map(upload).collect()
    }

    /// Contexts are kept, as making one takes a good part of a second.
    fn cuda_context(&self, ordinal: u32) -> Result<Arc<Context>> {
        let mut contexts = lock(&self.shared.cuda.contexts);
        let context = contexts.get(&ordinal).cloned().map_or_else(|| Context::open(ordinal), Ok)?;
        Ok(contexts.entry(ordinal).or_insert(context).clone())
    }
}

/// What a renderer remembers of CUDA.
#[derive(Default)]
pub(super) struct CudaState {
    contexts: Mutex<HashMap<u32, Arc<Context>>>,
    reasons_given: Mutex<HashSet<&'static str>>,
}

fn in_order_of(job: &CudaJob, layout: &ImageLayout, arrays: impl IntoIterator<Item = Array>) -> Vec<Array> {
    let mut arrays: HashMap<Image, Array> = layout.images.iter().copied().zip(arrays).collect();
    job.images.iter().filter_map(|image| arrays.remove(image)).collect()
}
