// Stage: draws the splats that the host has kept of one view's points.

#import parts/plot

alias Counter = u32;

@group(0) @binding(QUEUE) var<storage, read> queue: array<Splat>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < jobs[view].end_item {
        plot_square(queue[id.x]);
    }
}
