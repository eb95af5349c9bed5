//! The GPU back end: the host side of the shaders in `shaders/`.
//!
//! Work on a GPU has three steps. A [`Batch`] of views is *recorded* into a [`Workspace`], which does not wait for it
//! to be drawn. That is *submitted*. *Finishing* waits, and either finds the batch done, or grows whatever overflowed
//! so that the rest can be recorded again. A single frame is a batch of one.

mod adapter;
mod atlases;
mod batch;
mod brought;
pub(crate) mod commands;
mod copy;
mod device;
mod forecast;
#[cfg(feature = "cuda")]
pub(crate) mod gather;
mod host_binned;
pub(crate) mod kernels;
pub(crate) mod layout;
mod lens;
mod loose_points;
mod mirror;
mod pipeline;
mod rect_planes;
mod refit;
mod resident;
mod round;
mod select;
mod sort;
pub(crate) mod source;
mod streamed;
pub(crate) mod timer;
pub(crate) mod tuning;
mod window;
mod workspace;

pub use adapter::DeviceInfo;
pub(crate) use adapter::{adapters, describe};
pub(crate) use batch::{Batch, views_in_batch};
pub(crate) use copy::copy_out;
pub(crate) use device::{Gpu, Mapping};
#[cfg(feature = "cuda")]
pub(crate) use gather::{StridedSet, gather};
pub(crate) use lens::bind_rays;
pub(crate) use loose_points::draw_loose_points;
pub(crate) use mirror::Mirror;
pub(crate) use resident::{Residence, Resident};
pub(crate) use select::{read_selection, select};
pub(crate) use window::{runs_of, windows};
pub(crate) use workspace::{Dispatch, Workspace, copy_words};
