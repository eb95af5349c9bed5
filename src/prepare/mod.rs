//! Everything that is done to a scene before a pixel is thought of.
//!
//! Geometry is costly to prepare and rarely changes, so it is packed into [clusters](cluster) once. Where things are
//! changes in every frame, so that is only a [table of instances](instances), which a [view](posed) copies and edits.

pub(crate) mod appearance;
pub(crate) mod cluster;
mod instances;
mod packed;
mod posed;
mod scene;
mod sides;

pub(crate) use instances::{Instance, PrimitiveKind, Storage, TASK_INSTANCES};
pub(crate) use packed::{PackedCloud, PackedScene, Reused};
pub(crate) use posed::{Deformed, PosedScene};
pub(crate) use scene::{PreparedMesh, PreparedScene};
