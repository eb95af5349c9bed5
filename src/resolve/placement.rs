//! A mesh instance, as the resolve stage of one view needs it.

use glam::{DMat3, DVec3};
use rayon::prelude::*;

use crate::base::shared::shared_struct;
use crate::gpu::layout::ABSENT;
use crate::prepare::PrimitiveKind;
use crate::raster::DrawList;

shared_struct! {
    pub(crate) struct Placement {
        /// Those of its model-view-projection.
        pub rows: [[f32; 4]; 3],
        /// From a stored normal to one in the world, but for its length. A mirror leaves it on the front.
        pub world_normal_rows: [[f32; 4]; 3],
        /// The same into the camera's axes, where it stays on the side from which the corners run counter-clockwise.
        pub camera_normal_rows: [[f32; 4]; 3],
        pub anchor: [f32; 3],
        /// On a GPU, where the instance's new positions, their residuals and their normals are, if it has any.
        pub new_positions: u32,
        /// What takes an anchored position back to the mesh's own coordinates, in two parts.
        pub base: [f32; 3],
        pub new_residuals: u32,
        pub base_residual: [f32; 3],
        pub new_normals: u32,
    }
}

/// The placement of each mesh instance.
pub(super) fn placements(list: &DrawList) -> Vec<Placement> {
    let posed = &list.posed;
    let each = (posed.instances(PrimitiveKind::Triangles), list.mvps(PrimitiveKind::Triangles)).into_par_iter();
    let placements = each.enumerate().with_min_len(1024).map(|(number, (instance, mvp))| {
        let model = instance.model.matrix3;
        let base = posed.vertices(number).origin + instance.anchor.as_dvec3();
        Placement {
            rows: mvp.rows,
            world_normal_rows: normal_rows(model, if model.determinant() < 0.0 { -1.0 } else { 1.0 }),
            camera_normal_rows: normal_rows(posed.camera.world_to_camera.matrix3 * model, 1.0),
            anchor: mvp.anchor,
            base: base.as_vec3().into(),
            base_residual: (base - base.as_vec3().as_dvec3()).as_vec3().into(),
            new_positions: ABSENT,
            new_residuals: ABSENT,
            new_normals: ABSENT,
        }
    });
    placements.collect()
}

/// The matrix of cofactors, which takes the cross product of two edges to that of their images. It is the inverse
/// transpose but for a factor, and exists even for a flattened object.
fn normal_rows(matrix: DMat3, sign: f64) -> [[f32; 4]; 3] {
    let [x, y, z] = [0, 1, 2].map(|row| matrix.row(row));
    let rows = [y.cross(z), z.cross(x), x.cross(y)];
    let longest = rows.into_iter().map(DVec3::length).fold(f64::MIN_POSITIVE, f64::max);
    rows.map(|row| (row * sign / longest).as_vec3().extend(0.0).to_array())
}
