// Stage: sets up the triangles of clusters. Twin of src/binning/triangles.rs.
//
// A workgroup transforms a cluster's vertices once, into workgroup memory. Each thread then tests one triangle's box.
// In a dense mesh most fall between the pixel centres, so the rest are gathered before the costly part, which keeps
// whole subgroups busy. Small triangles are drawn right here, with atomics; the others go to the bins.

#import parts/clusters
#import parts/queue

@group(1) @binding(2) var<storage, read> words: array<u32>;
@group(0) @binding(CLIP_QUEUE) var<storage, read_write> clip_queue: array<Unclipped>;
#if DIRECT
@group(0) @binding(KEYS) var<storage, read_write> keys: array<atomic<u64>>;
#endif

var<workgroup> vertices: array<Vertex, CLUSTER_VERTICES>;
// The corners of a triangle in three bytes and its number in the fourth. Those for teams fill it from the back.
var<workgroup> survivors: array<u32, CLUSTER_TRIANGLES>;
// For each chosen cluster, how many survivors go to single threads and how many to teams.
var<workgroup> survivor_counts: array<array<atomic<u32>, 2>, MAX_GROUP_ITEMS>;

const TEAM = u32(TEAM_WIDTH * TEAM_HEIGHT);

fn stored_position(cluster: Cluster, vertex: u32) -> vec3<f32> {
    let x = cluster.first_word + vertex;
    return bitcast<vec3<f32>>(vec3(words[x], words[x + cluster.vertices], words[x + 2u * cluster.vertices]));
}

fn unpack_corners(packed: u32) -> vec3<u32> {
    return (vec3(packed) >> vec3(0u, 8u, 16u)) & vec3(0xFFu);
}

fn tie_of(item: Item, cluster: Cluster, triangle: u32) -> u32 {
    var index = cluster.first_index + triangle;
    if cluster.first_index == LISTED {
        index = words[cluster.first_word + 3u * cluster.vertices + cluster.count + triangle];
    }
    return transforms[item.drawable].first_tie - index;
}

fn is_drawn_directly(pixels: vec4<i32>) -> bool {
    return all(size_of(pixels) <= vec2(DIRECT_SIDE));
}

// Sends one triangle to the clipper, to the survivors, or nowhere.
fn sift(turn: u32, cluster: Cluster, triangle: u32, packed: u32) {
    let corners = unpack_corners(packed);
    let x = vec3(vertices[corners[0]].x, vertices[corners[1]].x, vertices[corners[2]].x);
    let y = vec3(vertices[corners[0]].y, vertices[corners[1]].y, vertices[corners[2]].y);
    if any(x == vec3(OUTSIDE)) {
        let beyond = select(vec3(0), y, x == vec3(OUTSIDE));
        if (beyond[0] & beyond[1] & beyond[2]) == 0 {
            let slot = atomicAdd(&bins.status.unclipped, 1u);
            if slot < job.clip_capacity {
                let item = chosen[turn];
                clip_queue[slot] = Unclipped(
                    stored_position(cluster, corners[0]), tie_of(item, cluster, triangle),
                    stored_position(cluster, corners[1]), item.drawable,
                    stored_position(cluster, corners[2]), 0u,
                );
            }
        }
        return;
    }
    let pixels = in_window(pixels_around(x, y));
    if is_empty(pixels) {
        return;
    }
    let size = size_of(pixels);
    let survivor = packed | (triangle << 24u);
    if size.x * size.y > SOLO_PIXELS && is_drawn_directly(pixels) {
        survivors[CLUSTER_TRIANGLES - 1u - atomicAdd(&survivor_counts[turn][1], 1u)] = survivor;
    } else {
        survivors[atomicAdd(&survivor_counts[turn][0], 1u)] = survivor;
    }
}

#if DIRECT
// Draws the pixels of a triangle's box that are `first` from its corner, and then every `stride`.
fn draw_directly(triangle: Triangle, pixels: vec4<i32>, first: vec2<i32>, stride: vec2<i32>) {
    let edges = edges_at(triangle, pixels.xy);
    let slope = slope_at(triangle, pixels.xy);
    let size = size_of(pixels);
    let corner = pixel_index(pixels.xy);
    for (var y = first.y; y < size.y; y += stride.y) {
        var values = edges.at + edges.step_x * first.x + edges.step_y * y;
        for (var x = first.x; x < size.x; x += stride.x) {
            if is_inside(values) {
                let key = (u64(rank_on(slope, vec2(x, y))) << 32u) | u64(triangle.tie);
                atomicMax(&keys[corner + y * size_of(job.viewport.window).x + x], key);
            }
            values += edges.step_x * stride.x;
        }
    }
}
#endif

// Task numbers go first to the members of teams, and then to single threads.
fn finish(item: Item, cluster: Cluster, task: u32, team_tasks: u32) {
    let in_team = task < team_tasks;
    let survivor = survivors[select(task - team_tasks, CLUSTER_TRIANGLES - 1u - task / TEAM, in_team)];
    let corners = unpack_corners(survivor);
    let triangle = triangle_between(
        vertices[corners[0]], vertices[corners[1]], vertices[corners[2]],
        tie_of(item, cluster, survivor >> 24u), transforms[item.drawable].culled_sign,
    );
    if triangle.tie == 0u {
        return;
    }
    let pixels = pixels_of(triangle);
#if DIRECT
    if is_drawn_directly(pixels) {
        let member = select(0u, task % TEAM, in_team);
        let first = vec2<i32>(vec2(member % u32(TEAM_WIDTH), member / u32(TEAM_WIDTH)));
        draw_directly(triangle, pixels, first, select(vec2(1), vec2(TEAM_WIDTH, TEAM_HEIGHT), in_team));
        if job.counts != 0u && member == 0u {
            atomicAdd(&bins.status.direct, 1u);
        }
        return;
    }
#endif
    enqueue(triangle, pixels);
}

@compute @workgroup_size(CLUSTER_TRIANGLES)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if thread < 2u * MAX_GROUP_ITEMS {
        atomicStore(&survivor_counts[thread / 2u][thread % 2u], 0u);
    }
    let turns = choose_items(group.x, thread);
    for (var turn = 0u; turn < turns; turn++) {
        let item = chosen[turn];
        let cluster = clusters[item.cluster];
        let packed = words[cluster.first_word + 3u * cluster.vertices + min(thread, cluster.count - 1u)];
        for (var vertex = thread; vertex < cluster.vertices; vertex += CLUSTER_TRIANGLES) {
            vertices[vertex] = vertex_at(apply(transforms[item.drawable].rows, stored_position(cluster, vertex)));
        }
        workgroupBarrier();

        if thread < cluster.count {
            sift(turn, cluster, thread, packed);
        }
        workgroupBarrier();

        let team_tasks = TEAM * atomicLoad(&survivor_counts[turn][1]);
        let tasks = team_tasks + atomicLoad(&survivor_counts[turn][0]);
        for (var task = thread; task < tasks; task += CLUSTER_TRIANGLES) {
            finish(item, cluster, task, team_tasks);
        }
        workgroupBarrier();
    }
}
