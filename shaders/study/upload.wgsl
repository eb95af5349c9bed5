// Keeps the highest value that falls in each pixel. It reads each point once and does next to nothing with it, so
// nearly all the time goes into bringing the points here.

override WIDTH: u32;

const GROUP = 256u;

// 16 bytes. x and y are in pixels, and inside the frame.
struct Point {
    position: vec3<f32>,
    value: u32,
}

@group(0) @binding(0) var<storage, read> points: array<Point>;
@group(0) @binding(1) var<storage, read_write> highest: array<atomic<u32>>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    let index = thread.y * groups.x * GROUP + thread.x;
    if index >= arrayLength(&points) {
        return;
    }
    let point = points[index];
    let pixel = u32(point.position.y) * WIDTH + u32(point.position.x);
    // Most points lose, and a read is cheaper than an atomic write.
    if point.value > atomicLoad(&highest[pixel]) {
        atomicMax(&highest[pixel], point.value);
    }
}
