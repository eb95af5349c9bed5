//! An exact, tile-binned rasterizer for big meshes and point clouds.

#![warn(missing_docs)]

mod appearance;
pub mod bench;
mod binning;
mod camera;
mod catalog;
mod cluster;
mod cpu;
mod error;
mod frame;
mod gpu;
#[cfg(feature = "formats")]
mod grid;
#[cfg(feature = "formats")]
pub mod io;
mod options;
mod profile;
mod random;
mod renderer;
mod scene;
mod select;
mod setup;
mod shade;
mod shared;
#[cfg(test)]
mod testing;

pub use camera::{Camera, CameraBuilder};
pub use error::{Error, Result};
pub use frame::Frame;
pub use gpu::DeviceInfo;
#[cfg(feature = "formats")]
pub use grid::{Grid, GridFormat, GridOptions, GridStyle, Reduce, Returns};
pub use options::{Backend, Binner, Options};
pub use profile::{Profile, StageTime};
pub use renderer::{DeviceReport, Drawn, Renderer, Selection, Stream, Uploaded, devices};
pub use scene::{Cloud, Cull, Mesh, Object, Point, PointRule, Scene, ValueType};
pub use select::Rect;
pub use shade::{Colormap, Shading, Style};
