// One round: folds ARRAYS arrays into one, element by element, and counts the elements above the round's threshold.
// Each round has its own count, so the host may fetch it at once or leave it on the GPU until the end.

override ARRAYS: u32;

const GROUP = 256u;

struct Round {
    number: u32,
    threshold: u32,
}

@group(0) @binding(0) var<uniform> this_round: Round;
// End to end.
@group(0) @binding(1) var<storage, read> arrays: array<u32>;
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

var<workgroup> group_count: atomic<u32>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) element: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    if thread == 0u {
        atomicStore(&group_count, 0u);
    }
    workgroupBarrier();
    let elements = arrayLength(&arrays) / ARRAYS;
    if element.x < elements {
        var folded = 0u;
        for (var i = 0u; i < ARRAYS; i++) {
            folded = folded * 31u + arrays[i * elements + element.x];
        }
        if folded > this_round.threshold {
            atomicAdd(&group_count, 1u);
        }
    }
    workgroupBarrier();
    if thread == 0u {
        atomicAdd(&counts[this_round.number], atomicLoad(&group_count));
    }
}
