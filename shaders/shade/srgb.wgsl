// Between sRGB, which files hold, and linear light, which can be added. Twin of src/prepare/appearance/srgb.rs.

fn from_srgb(encoded: vec3<f32>) -> vec3<f32> {
    return select(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, encoded <= vec3(0.04045));
}

fn to_srgb(color: vec3<f32>) -> vec3<f32> {
    let light = saturate(color);
    return select(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3(0.0031308));
}
