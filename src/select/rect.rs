//! The rectangle, and the f64 test that defines what is inside it.

use glam::{DVec2, DVec3};

use crate::camera::Camera;

/// A rectangle in the world's x and y, or in a camera's frame. Its edges are inside unless they are excluded.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub(super) min: DVec2,
    pub(super) max: DVec2,
    pub(super) camera: Option<Camera>,
    pub(super) with_edges: bool,
}

impl Rect {
    /// The rectangle between the corners `[x0, y0, x1, y1]` of the world, in either order, at every z.
    pub fn world([x0, y0, x1, y1]: [f64; 4]) -> Self {
        let (a, b) = (DVec2::new(x0, y0), DVec2::new(x1, y1));
        // A corner that is NaN leaves nothing inside.
        let (min, max) = if a.is_nan() || b.is_nan() { (DVec2::NAN, DVec2::NAN) } else { (a.min(b), a.max(b)) };
        Self { min, max, camera: None, with_edges: true }
    }

    /// The rectangle between two corners given in pixels from the top left corner of the camera's frame. Points behind
    /// the camera, or cut away by its near and far planes, are outside.
    pub fn screen(camera: &Camera, corners: [f64; 4]) -> Self {
        Self { camera: Some(*camera), ..Self::world(corners) }
    }

    /// This rectangle without its edges.
    #[must_use]
    pub fn exclude_edges(self) -> Self {
        Self { with_edges: false, ..self }
    }

    /// Whether a point of the world is inside. One that is not finite never is.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        let position = match &self.camera {
            Some(camera) => camera.project(point),
            None => Some(point.truncate()),
        };
        position.filter(|_| point.is_finite()).is_some_and(|position| match self.with_edges {
            true => (position.cmpge(self.min) & position.cmple(self.max)).all(),
            false => (position.cmpgt(self.min) & position.cmplt(self.max)).all(),
        })
    }
}
