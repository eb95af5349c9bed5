//! Points that pass through once, in bounded memory.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};

use super::Renderer;
use super::device::Device;
use crate::base::profile::Profile;
use crate::error::Result;
use crate::prepare::catalog::{Catalog, reach};
use crate::prepare::cluster::stored_clusters;
use crate::raster::binning::stored_work;
use crate::raster::setup::{Drawable, View};
use crate::resolve::{Frame, Kept, Keys, PointHit};
use crate::scene::camera::Camera;
use crate::scene::{Cloud, CloudData, Point, PointRule, Scene, ValueType, sampled_bounds};

/// After each draw the whole frame is swept for winners, so small pushes are gathered into a chunk of this size.
const CHUNK_POINTS: usize = 1 << 22;
/// A big slice is drawn in segments of this size, which keeps ordinals in 32 bits and the list of clusters small.
const SEGMENT_POINTS: usize = 1 << 29;

/// A frame that any number of points are added to. Memory is bounded by the frame, and ids count the points in the
/// order that they come.
///
/// ```
/// use tilerast::{Camera, Options, Point, PointRule, Renderer, ValueType};
///
/// let camera = Camera::builder().size(2, 1).eye([0.0, 0.0, 1.0]).target([0.0; 3]).ortho(1.0).build()?;
/// let renderer = Renderer::new(Options::new())?;
/// let mut stream = renderer.stream(&camera, PointRule::Max, 1)?;
/// for values in [[3, 9], [7, 2]] {
///     stream.push(&values.map(|value| Point { position: [-0.5, 0.0, 0.0], value }), ValueType::U32)?;
/// }
/// assert_eq!(stream.finish()?.ids(), [1, -1]);
/// # Ok::<(), tilerast::Error>(())
/// ```
#[must_use]
pub struct Stream<'a> {
    renderer: &'a Renderer,
    device: Option<Arc<Device>>,
    camera: Camera,
    /// An empty one, for its rules.
    scene: Scene,
    /// Fixed by the first points, so that depths rank alike in all chunks.
    reach: Option<f64>,
    kept: Kept,
    next_id: u64,
    /// The number that the coming points get as their object's.
    pub(crate) object: u32,
    chunk: Vec<Point>,
    chunk_type: ValueType,
}

impl Renderer {
    /// Starts a frame for points that come in pieces, and that each cover a square of `point_size` pixels.
    ///
    /// [`Backend::Auto`](crate::Backend::Auto) draws it on the CPU: the host has to look at every point in any case.
    ///
    /// # Errors
    /// Unless `point_size` is from 1 to 64.
    pub fn stream(&self, camera: &Camera, rule: PointRule, point_size: u32) -> Result<Stream<'_>> {
        let mut scene = Scene::new();
        scene.set_point_rule(rule).set_point_size(point_size)?;
        Ok(Stream {
            renderer: self,
            device: self.device_if(|_| false),
            camera: *camera,
            scene,
            reach: None,
            kept: Kept::default(),
            next_id: 0,
            object: 0,
            chunk: Vec::new(),
            chunk_type: ValueType::U32,
        })
    }
}

impl Stream<'_> {
    /// Adds points. A big slice is drawn where it lies.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn push(&mut self, points: &[Point], value_type: ValueType) -> Result<()> {
        if points.len() < CHUNK_POINTS / 2 {
            self.make_room(points.len(), value_type)?;
            self.chunk.extend_from_slice(points);
            return Ok(());
        }
        self.flush()?;
        self.draw(points, value_type, None)
    }

    /// Adds `count` points that `write` puts straight into the stream's own chunk, which saves a copy.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn push_with(&mut self, count: usize, value_type: ValueType, write: impl FnOnce(&mut [Point])) -> Result<()> {
        self.make_room(count, value_type)?;
        let start = self.chunk.len();
        self.chunk.resize(start + count, Point::default());
        write(&mut self.chunk[start..]);
        Ok(())
    }

    /// Adds a cloud, with its colours and its f64 positions and values. Each call sweeps the frame once, so clouds of
    /// a million points or more are best.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn push_cloud(&mut self, cloud: &Cloud) -> Result<()> {
        self.flush()?;
        self.draw(&cloud.0.points, cloud.0.value_type, Some(&cloud.0))
    }

    /// The frame of all the points.
    ///
    /// # Errors
    /// If the GPU fails.
    pub fn finish(mut self) -> Result<Frame> {
        self.flush()?;
        let catalog = Arc::new(Catalog::new(&self.scene)?);
        Ok(Frame {
            view: catalog.view(&self.camera),
            catalog,
            camera: self.camera,
            keys: Keys::default(),
            kept: self.kept,
        })
    }

    fn make_room(&mut self, count: usize, value_type: ValueType) -> Result<()> {
        if value_type != self.chunk_type || self.chunk.len() + count > CHUNK_POINTS {
            self.flush()?;
            self.chunk_type = value_type;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let mut chunk = std::mem::take(&mut self.chunk);
        self.draw(&chunk, self.chunk_type, None)?;
        chunk.clear();
        self.chunk = chunk;
        Ok(())
    }

    /// `cloud` is where the points are from, if there is more to them than their 16 bytes.
    fn draw(&mut self, points: &[Point], value_type: ValueType, cloud: Option<&CloudData>) -> Result<()> {
        let (renderer, camera) = (self.renderer, self.camera);
        let origin = cloud.map_or(DVec3::ZERO, |cloud| cloud.origin);
        for (segment, points) in points.chunks(SEGMENT_POINTS).enumerate() {
            let reach = *self.reach.get_or_insert_with(|| reach(sampled_bounds(points, origin), &camera));
            let view = View::new(&camera, self.scene.rules, value_type, reach);
            let (first_id, number) = (self.next_id, self.object);
            let hit = |point: usize| {
                let in_cloud = segment * SEGMENT_POINTS + point;
                PointHit {
                    id: first_id + point as u64,
                    value: cloud.map_or_else(|| value_type.decode(points[point].value), |cloud| cloud.value(in_cloud)),
                    number,
                    depth: camera.depth_of(Vec3::from(points[point].position).as_dvec3() + origin),
                    color: cloud.and_then(|cloud| Some(cloud.colors.as_ref()?[in_cloud])),
                    is_painted: false,
                }
            };
            renderer.install(|| {
                let keys = self.keys_of(&view, points, origin)?;
                self.kept.absorb(&keys.points.unwrap_or_default(), self.scene.rules.points, hit);
                Result::<()>::Ok(())
            })?;
            self.next_id += points.len() as u64;
        }
        Ok(())
    }

    fn keys_of(&self, view: &View, points: &[Point], origin: DVec3) -> Result<Keys> {
        let transform = view.transform(&Drawable { placement: DAffine3::from_translation(origin), first_ordinal: 0 });
        let clusters = stored_clusters(0..points.len());
        let work = |viewport: &_| stored_work(viewport, &transform, &clusters, bytemuck::cast_slice(points));
        if let Some(device) = &self.device {
            let mut canvas = device.canvas();
            canvas.draw_loose_points(view, work)?;
            return canvas.keys().inspect(|_| device.canvases.give_back(canvas));
        }
        let mut canvas = self.renderer.canvases.take().unwrap_or_default();
        canvas.clear();
        canvas.draw_points(&view.viewport, &work(&view.viewport), &mut Profile::default());
        let keys = canvas.keys();
        self.renderer.canvases.give_back(canvas);
        Ok(keys)
    }
}

impl std::fmt::Debug for Stream<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Stream({} points so far)", self.next_id + self.chunk.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::options::{Backend, Options};

    #[test]
    fn ids_run_on_past_32_bits() {
        let camera = Camera::builder().size(2, 1).eye([0.0, 0.0, 1.0]).target([0.0; 3]).ortho(1.0).build().unwrap();
        let renderer = Renderer::new(Options::new().backend(Backend::Cpu)).unwrap();
        let mut stream = renderer.stream(&camera, PointRule::Max, 1).unwrap();
        stream.next_id = u64::from(u32::MAX) - 1;
        let point = |x: f32, value: u32| Point { position: [x, 0.0, 0.0], value };
        stream.push(&[point(-0.5, 5), point(0.5, 1), point(-0.5, 5), point(0.5, 2)], ValueType::U32).unwrap();
        assert_eq!(stream.finish().unwrap().ids(), [(1 << 32) - 2, (1 << 32) + 1]);
    }
}
