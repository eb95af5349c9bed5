// The peer that `bench --compare` times: an ordinary render pipeline that writes ids and depth.

enable primitive_index;

// One instance: the rows of its matrix to clip space, and the ordinal of its first triangle.
struct Instance {
    @location(1) x: vec4<f32>,
    @location(2) y: vec4<f32>,
    @location(3) z: vec4<f32>,
    @location(4) w: vec4<f32>,
    @location(5) first_ordinal: u32,
}

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat) first_ordinal: u32,
}

@vertex
fn place(@location(0) position: vec3<f32>, instance: Instance) -> Corner {
    return Corner(vec4(position, 1.0) * mat4x4(instance.x, instance.y, instance.z, instance.w), instance.first_ordinal);
}

// An empty pixel holds 0.
@fragment
fn identify(corner: Corner, @builtin(primitive_index) triangle: u32) -> @location(0) u32 {
    return corner.first_ordinal + triangle + 1u;
}
