//! An exact, tile-binned rasterizer for big meshes and point clouds.

#![warn(missing_docs)]

mod camera;
mod error;
#[cfg(feature = "formats")]
mod grid;
#[cfg(feature = "formats")]
pub mod io;
mod scene;
mod select;
mod shade;

pub use camera::{Camera, CameraBuilder};
pub use error::{Error, Result};
#[cfg(feature = "formats")]
pub use grid::{Grid, GridFormat, GridOptions, GridStyle, Reduce, Returns};
pub use scene::{Cloud, Cull, Mesh, Object, Point, PointRule, Scene, ValueType};
pub use select::Rect;
#[cfg(feature = "formats")]
pub use select::SelectSummary;
pub use shade::Colormap;
