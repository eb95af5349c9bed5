// Does it pay to copy a tile's triangles into workgroup memory before drawing them?
//
// A workgroup draws a 16×16 tile, with a thread per pixel. A dispatch has at most 64 triangles of 256 bytes, and each
// tile a list of 64 indices that count from 1; a 0 ends the list. Staging does two things at once: it holds memory,
// which limits how many groups fit a multiprocessor, and it copies. The three entry points take those apart.

const TILE = 16u;
const LIST = 64u;

// How many triangles `staged` holds at a time. With 64 it takes 16,640 bytes, as `padded` always does.
override SLOTS = LIST;

// Each vector is a plane, a x + b y + c. They are integers so that the host can check every pixel exactly.
struct Triangle {
    edges: array<vec4<i32>, 3>,
    nearness: vec4<i32>,
    attributes: array<vec4<i32>, 12>,
}

struct Settings {
    size: vec2<u32>,
    takes_census: u32,
    // The compiler cannot know that this is 0.
    zero: u32,
}

struct Census {
    live: atomic<u32>,
    most: atomic<u32>,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> triangles: array<Triangle>;
@group(0) @binding(2) var<storage, read> lists: array<u32>;
@group(0) @binding(3) var<storage, read_write> image: array<i32>;
@group(0) @binding(4) var<storage, read_write> census: Census;

var<workgroup> shared_indices: array<u32, SLOTS>;
var<workgroup> shared_triangles: array<Triangle, SLOTS>;

struct Thread {
    @builtin(global_invocation_id) pixel: vec3<u32>,
    @builtin(local_invocation_index) number: u32,
}

struct Pixel {
    nearness: i32,
    color: i32,
}

fn at(plane: vec4<i32>, thread: Thread) -> i32 {
    return dot(plane.xyz, vec3(vec2<i32>(thread.pixel.xy), 1));
}

fn draw(triangle: Triangle, thread: Thread, pixel: Pixel) -> Pixel {
    let edges = at(triangle.edges[0], thread) | at(triangle.edges[1], thread) | at(triangle.edges[2], thread);
    let nearness = at(triangle.nearness, thread);
    if edges < 0 || nearness <= pixel.nearness {
        return pixel;
    }
    let a = triangle.attributes;
    let color = shade(a[0], a[1], a[2], thread) + shade(a[3], a[4], a[5], thread)
        + shade(a[6], a[7], a[8], thread) + shade(a[9], a[10], a[11], thread);
    return Pixel(nearness, color);
}

fn shade(a: vec4<i32>, b: vec4<i32>, c: vec4<i32>, thread: Thread) -> i32 {
    return at(a, thread) ^ at(b, thread) ^ at(c, thread);
}

fn list_of(tile: vec3<u32>) -> u32 {
    return (tile.y * ((settings.size.x + TILE - 1u) / TILE) + tile.x) * LIST;
}

// A group counts itself in and out, and the highest count is the number of groups that the GPU holds at once.
fn enter(thread: Thread) {
    if settings.takes_census != 0u && thread.number == 0u {
        atomicMax(&census.most, atomicAdd(&census.live, 1u) + 1u);
    }
}

fn leave(thread: Thread, pixel: Pixel) {
    if all(thread.pixel.xy < settings.size) {
        image[thread.pixel.y * settings.size.x + thread.pixel.x] = pixel.color;
    }
    if settings.takes_census != 0u {
        // A tile is over so soon that the GPU might never fill up. So the group stays for some trips to memory.
        for (var trip = 0u; trip < 32u && thread.number == 0u; trip++) {
            trip += atomicAdd(&census.live, 0u) & settings.zero;
        }
        workgroupBarrier();
        if thread.number == 0u {
            atomicSub(&census.live, 1u);
        }
    }
}

fn draw_from_storage(list: u32, thread: Thread) -> Pixel {
    var pixel = Pixel();
    for (var entry = list; entry < list + LIST && lists[entry] != 0u; entry++) {
        pixel = draw(triangles[lists[entry] - 1u], thread, pixel);
    }
    return pixel;
}

// No memory and no copy. All threads read the same address, so the cache serves them at once.
@compute @workgroup_size(TILE, TILE)
fn direct(@builtin(workgroup_id) tile: vec3<u32>, thread: Thread) {
    enter(thread);
    leave(thread, draw_from_storage(list_of(tile), thread));
}

// The memory without the copy.
@compute @workgroup_size(TILE, TILE)
fn padded(@builtin(workgroup_id) tile: vec3<u32>, thread: Thread) {
    enter(thread);
    var pixel = draw_from_storage(list_of(tile), thread);
    // This never runs. Without it the compiler would drop the arrays.
    if settings.zero != 0u {
        let slot = thread.number % SLOTS;
        shared_indices[slot] = u32(pixel.color);
        shared_triangles[slot].attributes[u32(pixel.color) % 12u] = vec4(pixel.nearness);
        workgroupBarrier();
        let other = shared_indices[u32(pixel.nearness) % SLOTS];
        pixel.color = shared_triangles[other % SLOTS].attributes[other % 12u][other % 4u];
    }
    leave(thread, pixel);
}

// With 64 slots, the memory and the copy. With few, the same copy in several rounds through little memory.
@compute @workgroup_size(TILE, TILE)
fn staged(@builtin(workgroup_id) tile: vec3<u32>, thread: Thread) {
    enter(thread);
    let list = list_of(tile);
    var pixel = Pixel();
    for (var first = list; ; first += SLOTS) {
        if thread.number < SLOTS {
            let index = lists[first + thread.number];
            shared_indices[thread.number] = index;
            if index != 0u {
                shared_triangles[thread.number] = triangles[index - 1u];
            }
        }
        workgroupBarrier();
        for (var slot = 0u; slot < SLOTS && shared_indices[slot] != 0u; slot++) {
            pixel = draw(shared_triangles[slot], thread, pixel);
        }
        if SLOTS == LIST || first + SLOTS == list + LIST || lists[first + SLOTS] == 0u {
            break;
        }
        workgroupBarrier();
    }
    leave(thread, pixel);
}
