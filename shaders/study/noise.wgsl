// 2D gradient noise, a thread per value. The work is the same in every run, so whatever varies is around it.

override GROUP = 1024u;
// The values are rows of this length, and a cell of the lattice is this many a side.
override WIDTH: u32;
override CELL: u32;

@group(0) @binding(0) var<storage, read_write> values: array<f32>;

// The output function of the PCG generator, as in src/random.rs.
fn hash(x: u32) -> u32 {
    let state = x * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

// The height at `offset` in a cell of the random slope through one of its corners. At the corner itself it is 0,
// which is why noise that is sampled on the lattice is blank.
fn slope(cell: vec2<u32>, corner: vec2<u32>, offset: vec2<f32>) -> f32 {
    let bits = hash((cell.y + corner.y) * WIDTH + cell.x + corner.x);
    let gradient = vec2(f32(bits & 0xFFFFu), f32(bits >> 16u)) / 32768.0 - 1.0;
    return dot(gradient, offset - vec2<f32>(corner));
}

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) thread: vec3<u32>) {
    if thread.x >= arrayLength(&values) {
        return;
    }
    let place = vec2(thread.x % WIDTH, thread.x / WIDTH);
    let cell = place / CELL;
    let offset = (vec2<f32>(place % CELL) + 0.5) / f32(CELL);
    let fade = offset * offset * offset * (offset * (offset * 6.0 - 15.0) + 10.0);
    let top = mix(slope(cell, vec2(0u, 0u), offset), slope(cell, vec2(1u, 0u), offset), fade.x);
    let bottom = mix(slope(cell, vec2(0u, 1u), offset), slope(cell, vec2(1u, 1u), offset), fade.x);
    values[thread.x] = mix(top, bottom, fade.y);
}
