//! The GPU back end: the host side of the shaders in `shaders/`.

mod adapter;
mod batch;
mod canvas;
pub(crate) mod commands;
mod cutouts;
mod device;
pub(crate) mod fence;
mod host_binned;
mod kernel;
mod layout;
mod pages;
mod resident;
mod select;
mod shade;
mod shot;
mod source;
mod streamed;
mod surfaces;
pub(crate) mod timer;
pub(crate) mod tuning;
mod window;
mod workspace;

pub use adapter::DeviceInfo;
pub(crate) use adapter::{adapters, describe};
pub(crate) use batch::Batch;
pub(crate) use canvas::{Canvas, Supply};
pub(crate) use device::Gpu;
pub(crate) use pages::Resident;
pub(crate) use surfaces::Surfaces;
