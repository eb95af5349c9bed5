//! The node hierarchy of a glTF file.

use glam::{DAffine3, DMat4, DQuat, DVec4};

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::schema::{Node, Root, item};
use crate::io::Parsed;
use crate::io::model::{MAX_INSTANCES, Warnings, too_many_instances};
use crate::scene::{Geometry, Object};

/// An object for each geometry of each node of the default scene, depth first.
pub(super) fn place(
    root: &Root,
    buffers: &Buffers,
    meshes: &[Vec<Geometry>],
    warnings: &mut Warnings,
) -> Parsed<Vec<Object>> {
    if root.nodes.is_empty() {
        return Ok(meshes.iter().flatten().cloned().map(Object::new).collect());
    }
    let parentless = check_hierarchy(&root.nodes)?;
    let tops = if root.scenes.is_empty() { &parentless } else { &item(&root.scenes, root.scene, "scene")?.nodes };

    let mut objects = Vec::new();
    let mut pending: Vec<(usize, DAffine3)> = tops.iter().rev().map(|&node| (node, DAffine3::IDENTITY)).collect();
    // A node may have several parents, against the specification. Each path to it then counts, drawn or not.
    let mut paths = pending.len();
    while let Some((index, parent)) = pending.pop() {
        let node = item(&root.nodes, index, "node")?;
        let world = parent * local_transform(node);
        pending.extend(node.children.iter().rev().map(|&child| (child, world)));
        paths += node.children.len();
        if paths > MAX_INSTANCES.max(root.nodes.len()) {
            return Err(too_many_instances());
        }
        let Some(mesh) = node.mesh else { continue };
        let in_node = |cause| format!("node {index}: {cause}");
        let geometries = item(meshes, mesh, "mesh").map_err(in_node)?;
        if geometries.is_empty() {
            continue;
        }
        let room = (MAX_INSTANCES - objects.len()) / geometries.len();
        for instance in instances(root, buffers, node, room).map_err(in_node)? {
            let transform = world * instance;
            if !transform.is_finite() {
                return Err(in_node("the transform is not finite".into()));
            }
            objects.extend(geometries.iter().map(|geometry| Object { transform, ..Object::new(geometry.clone()) }));
        }
        let weights = node.weights.as_ref().unwrap_or(&root.meshes[mesh].weights);
        if node.skin.is_some() || weights.iter().any(|&weight| weight != 0.0) {
            warnings.add("skins and morph targets are not applied: meshes are drawn as they are stored");
        }
    }
    Ok(objects)
}

/// Refuses cycles, and gives the nodes that have no parent.
///
/// Peeling off the nodes that have no parent left removes every node, unless some are in a cycle.
fn check_hierarchy(nodes: &[Node]) -> Parsed<Vec<usize>> {
    let mut parents = vec![0_usize; nodes.len()];
    for &child in nodes.iter().flat_map(|node| &node.children) {
        item(nodes, child, "node")?;
        parents[child] += 1;
    }
    let parentless: Vec<usize> = (0..nodes.len()).filter(|&node| parents[node] == 0).collect();
    let mut free = parentless.clone();
    while let Some(node) = free.pop() {
        for &child in &nodes[node].children {
            parents[child] -= 1;
            if parents[child] == 0 {
                free.push(child);
            }
        }
    }
    match parents.iter().position(|&left| left > 0) {
        Some(node) => Err(format!("the nodes form a cycle, at or above node {node}")),
        None => Ok(parentless),
    }
}

fn local_transform(node: &Node) -> DAffine3 {
    match node.matrix {
        Some(columns) => DAffine3::from_mat4(DMat4::from_cols_array(&columns)),
        None => compose(node.translation, node.rotation, node.scale),
    }
}

fn compose(translation: Option<[f64; 3]>, rotation: Option<[f64; 4]>, scale: Option<[f64; 3]>) -> DAffine3 {
    let rotation =
        rotation.and_then(|xyzw| DVec4::from(xyzw).try_normalize()).map_or(DQuat::IDENTITY, DQuat::from_vec4);
    let (scale, translation) = (scale.unwrap_or([1.0; 3]), translation.unwrap_or_default());
    DAffine3::from_scale_rotation_translation(scale.into(), rotation, translation.into())
}

/// Where a node shows its mesh, in its own space: once, unless it has `EXT_mesh_gpu_instancing`.
fn instances(root: &Root, buffers: &Buffers, node: &Node, room: usize) -> Parsed<Vec<DAffine3>> {
    let attribute = |name: &str, width| {
        let index = node.extensions.instancing.as_ref().and_then(|instancing| instancing.attributes.get(name));
        index.map(|&index| Accessor::new(root, buffers, index, width..=width)).transpose()
    };
    let parts = [attribute("TRANSLATION", 3)?, attribute("ROTATION", 4)?, attribute("SCALE", 3)?];
    let count = parts.iter().flatten().map(|accessor| accessor.count).min().unwrap_or(1);
    if count > room {
        return Err(too_many_instances());
    }
    let [translation, rotation, scale] = parts.each_ref().map(Option::as_ref);
    let instance = |i| compose(translation.map(|t| t.get(i)), rotation.map(|r| r.get(i)), scale.map(|s| s.get(i)));
    Ok((0..count).map(instance).collect())
}
