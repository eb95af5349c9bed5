// How bright a surface is, in the camera's axes and in linear light. Twin of src/resolve/shade/lighting.rs.

#import resolve/attributes

// The colour of a surface with this base colour and unit normal.
fn lit(base: vec3<f32>, normal: vec3<f32>) -> vec3<f32> {
    var color = base * (AMBIENT * (1.0 - SKY_SHARE * normal.y));
    for (var i = 0u; i < views.settings[view].lamp_count; i++) {
        let lamp = views.settings[view].lamps[i];
        let facing = max(dot(normal, lamp.towards.xyz), 0.0);
        var highlight = max(dot(normal, lamp.halfway.xyz), 0.0);
        for (var squarings = 0u; squarings < GLOSS_SQUARINGS; squarings++) {
            highlight *= highlight;
        }
        color += (base + GLOSS * highlight) * lamp.color.rgb * facing;
    }
    return color;
}
