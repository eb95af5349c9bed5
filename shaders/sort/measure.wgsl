// Stage: writes the header of each cluster of a sorted page, with its box and its best rank.

#import parts/boxes
#import sort/sorting

@group(0) @binding(SORTED_WORDS) var<storage, read> vectors: array<vec4<u32>>;
@group(0) @binding(SORTED_CLUSTERS) var<storage, read_write> clusters: array<Cluster>;

var<workgroup> best_rank: atomic<u32>;

@compute @workgroup_size(BOXES)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let number = group.y * groups.x + group.x;
    if number >= arrayLength(&clusters) {
        return;
    }
    if thread == 0u {
        atomicStore(&best_rank, 0u);
    }
    workgroupBarrier();

    var cluster = Cluster();
    cluster.first_word = number * CLUSTER_WORDS;
    cluster.count = points_in_cluster(number);
    cluster.first_index = LISTED;
    var box = NO_BOX;
    var best = 0u;
    for (var i = thread; i < cluster.count; i += BOXES) {
        let point = vectors[cluster.first_word / 4u + i];
        box = box_with(box, point.xyz);
        best = max(best, value_rank(point.w));
    }
    atomicMax(&best_rank, best);
    let whole = join_boxes(box, thread);
    if thread == 0u {
        cluster.best_rank = atomicLoad(&best_rank);
        clusters[number] = with_box(cluster, whole);
    }
}
