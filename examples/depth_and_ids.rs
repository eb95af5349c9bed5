//! Depth and ids from plain arrays, printed as text. It needs none of the crate's features.

use tilerast::{Camera, Mesh, Options, Renderer, Scene};

fn main() -> tilerast::Result<()> {
    let corners =
        [[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0]];
    let faces = [[0, 2, 4], [2, 1, 4], [1, 3, 4], [3, 0, 4], [2, 0, 5], [1, 2, 5], [3, 1, 5], [0, 3, 5]];
    let mut scene = Scene::new();
    scene.add(Mesh::new(corners, faces)?);

    let renderer = Renderer::new(Options::new())?;
    let uploaded = renderer.upload(&scene)?;
    let frame = renderer.render(&uploaded, &Camera::builder().size(24, 20).fit(&scene)?)?;

    for row in frame.ids().chunks(24) {
        let cell = |&id: &i64| if id < 0 { " .".into() } else { format!("{id:2}") };
        println!("{}", row.iter().map(cell).collect::<String>());
    }
    println!("the centre is {} units away", frame.depth()[10 * 24 + 12]);
    Ok(())
}
