// Does a kernel that reads each value once gain from preloading it into workgroup memory?
//
// Groups of 128 threads test positions against a rectangle, and write a u32 each. Workgroup memory saves reads when
// several threads need the same value. Here none do, so a preload can only change when the reads are issued, and one by
// a single thread turns 128 reads that would overlap into 128 that follow each other.

const GROUP = 128u;
const LOW = vec2(0.25, 0.25);
const HIGH = vec2(0.75, 0.75);

// How positions are read, and how results are written.
const DIRECTLY = 0u;
const BY_ONE_THREAD = 1u;
const BY_ALL_THREADS = 2u;
const TWICE = 3u;
override READ = DIRECTLY;
override WRITE = DIRECTLY;

// 12 bytes, where a vec3 in an array would take 16.
struct Position {
    x: f32,
    y: f32,
    z: f32,
}

@group(0) @binding(0) var<storage, read> positions: array<Position>;
@group(0) @binding(1) var<storage, read_write> results: array<u32>;

var<workgroup> shared_positions: array<Position, GROUP>;
var<workgroup> shared_results: array<u32, GROUP>;

fn is_inside(position: Position) -> bool {
    return position.x > LOW.x && position.x < HIGH.x && position.y > LOW.y && position.y < HIGH.y;
}

// The group's positions are `count` from `first`. Threads beyond those read the last.
fn load(first: u32, count: u32, thread: u32) -> Position {
    let own = min(thread, count - 1u);
    if READ == DIRECTLY {
        return positions[first + own];
    }
    if READ == BY_ALL_THREADS {
        shared_positions[thread] = positions[first + own];
    } else if thread == 0u {
        for (var i = 0u; i < count; i++) {
            shared_positions[i] = positions[first + i];
        }
    }
    workgroupBarrier();
    return shared_positions[own];
}

fn store(first: u32, count: u32, thread: u32, inside: bool) {
    if WRITE == BY_ONE_THREAD {
        shared_results[thread] = u32(inside);
        workgroupBarrier();
        for (var i = 0u; i < count && thread == 0u; i++) {
            results[first + i] = shared_results[i];
        }
    } else if thread < count && WRITE == TWICE {
        results[first + thread] = 0u;
        if inside {
            results[first + thread] = 1u;
        }
    } else if thread < count {
        results[first + thread] = u32(inside);
    }
}

@compute @workgroup_size(GROUP)
fn test(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let first = (group.y * groups.x + group.x) * GROUP;
    if first < arrayLength(&positions) {
        let count = min(GROUP, arrayLength(&positions) - first);
        store(first, count, thread, is_inside(load(first, count, thread)));
    }
}

// The yardstick: the same bytes read in vectors, with many reads in flight. A thread writes only their sum.
@group(0) @binding(0) var<storage, read> vectors: array<vec4<u32>>;

override VECTORS_PER_THREAD = 64u;

@compute @workgroup_size(GROUP)
fn plain_read(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var sum = vec4(0u);
    for (var step = 0u; step < VECTORS_PER_THREAD; step++) {
        let index = (group.x * VECTORS_PER_THREAD + step) * GROUP + thread;
        sum += vectors[min(index, arrayLength(&vectors) - 1u)] * u32(index < arrayLength(&vectors));
    }
    results[group.x * GROUP + thread] = sum.x + sum.y + sum.z + sum.w;
}
