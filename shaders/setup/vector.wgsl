// The pinned arithmetic of setup/arithmetic for vectors, in the order that glam uses on the host.

#import setup/arithmetic

fn add2(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(add(a.x, b.x), add(a.y, b.y));
}

fn mul2(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(mul(a.x, b.x), mul(a.y, b.y));
}

fn scale3(v: vec3<f32>, factor: f32) -> vec3<f32> {
    return mul3(v, vec3(factor));
}

fn mul3(a: vec3<f32>, b: vec3<f32>) -> vec3<f32> {
    return vec3(mul(a.x, b.x), mul(a.y, b.y), mul(a.z, b.z));
}

fn sum3(v: vec3<f32>) -> f32 {
    return add(add(v.x, v.y), v.z);
}

fn dot3(a: vec3<f32>, b: vec3<f32>) -> f32 {
    return sum3(mul3(a, b));
}

fn cross3(a: vec3<f32>, b: vec3<f32>) -> vec3<f32> {
    return sub3(mul3(a.yzx, b.zxy), mul3(a.zxy, b.yzx));
}

// What brings the largest number in two vectors to about one.
fn scale_to_one(a: vec3<f32>, b: vec3<f32>) -> f32 {
    let sizes = max(abs(a), abs(b));
    return reciprocal(max(max(sizes.x, sizes.y), max(sizes.z, LEAST_AREA)));
}
