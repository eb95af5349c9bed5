// Reading what src/gpu/shade.rs and src/gpu/surfaces.rs lay out.

#import shade/srgb

struct Look {
    settings: Settings,
    lamps: array<Lamp, MAX_LAMPS>,
    instances: array<Instance>,
}

@group(0) @binding(LOOK) var<storage, read> look: Look;
@group(1) @binding(0) var<storage, read> meshes: array<MeshRecord>;
@group(1) @binding(1) var<storage, read> paints: array<PaintRecord>;
@group(1) @binding(2) var<storage, read> words: array<u32>;

// The last instance that begins at or before a tie. Ties fall as ordinals rise.
fn instance_of(tie: u32) -> Instance {
    var first = 0u;
    for (var count = look.settings.instances; count > 1u; count -= count / 2u) {
        let middle = first + count / 2u;
        first = select(first, middle, look.instances[middle].transform.first_tie >= tie);
    }
    return look.instances[first];
}

// The last of a mesh's paints that begins at or before a triangle.
fn paint_of(mesh: MeshRecord, triangle: u32) -> PaintRecord {
    var first = mesh.first_paint;
    for (var count = mesh.paints; count > 1u; count -= count / 2u) {
        let middle = first + count / 2u;
        first = select(first, middle, paints[middle].first_triangle <= triangle);
    }
    return paints[first];
}

fn three_words(place: u32, index: u32) -> vec3<u32> {
    let first = place + 3u * index;
    return vec3(words[first], words[first + 1u], words[first + 2u]);
}

fn position_of(mesh: MeshRecord, vertex: u32) -> vec3<f32> {
    return bitcast<vec3<f32>>(three_words(mesh.positions, vertex));
}

fn color_of(mesh: MeshRecord, vertex: u32) -> vec3<f32> {
    return from_srgb(unpack4x8unorm(words[mesh.colors + vertex]).rgb);
}

fn uv_of(mesh: MeshRecord, vertex: u32) -> vec2<f32> {
    let first = mesh.uvs + 2u * vertex;
    return bitcast<vec2<f32>>(vec2(words[first], words[first + 1u]));
}

// Three signed numbers of ten bits.
fn unpack_normal(packed: u32) -> vec3<f32> {
    return vec3<f32>(bitcast<vec3<i32>>(vec3(packed) << vec3(22u, 12u, 2u)) >> vec3(22u));
}
