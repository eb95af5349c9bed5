// Stage: copies from one buffer to another, 16 bytes at a time. The two bindings have one length.

alias Counter = u32;

@group(0) @binding(COPY_SOURCE) var<storage, read> sources: array<vec4<u32>>;
@group(0) @binding(COPY_TARGET) var<storage, read_write> targets: array<vec4<u32>>;

@compute @workgroup_size(GROUP)
fn main(@builtin(global_invocation_id) thread: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
    for (var place = thread.x; place < arrayLength(&sources); place += groups.x * GROUP) {
        targets[place] = sources[place];
    }
}
