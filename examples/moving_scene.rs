//! A sheet that waves while a card slides in front of it, as one batch of views into arrays. It needs none of the
//! crate's features.

use tilerast::{Camera, Images, Mesh, Options, Outlook, Renderer, Scene, View};

const FRAMES: usize = 5;
/// The side of a frame in pixels, and that of the sheet in vertices.
const SIDE: u32 = 64;
const GRID: u32 = 33;
/// Objects are numbered in the order of adding.
const SHEET: usize = 0;
const CARD: usize = 1;

/// The vertices of a sheet that spans -1 to 1 in x and y.
fn sheet_at(phase: f32) -> Vec<[f32; 3]> {
    let coordinate = |step: u32| 2.0 * step as f32 / (GRID - 1) as f32 - 1.0;
    let vertex = |index: u32| {
        let (x, y) = (coordinate(index % GRID), coordinate(index / GRID));
        [x, y, 0.25 * (3.0 * x + phase).sin()]
    };
    (0..GRID * GRID).map(vertex).collect()
}

fn main() -> tilerast::Result<()> {
    let cells = (0..GRID * (GRID - 1)).filter(|corner| corner % GRID < GRID - 1);
    let faces: Vec<[u32; 3]> = cells.flat_map(|i| [[i, i + 1, i + GRID], [i + 1, i + GRID + 1, i + GRID]]).collect();
    let card = [[-1.0, 0.5, 1.0], [-0.75, 0.5, 1.0], [-0.75, 0.75, 1.0], [-1.0, 0.75, 1.0]];
    let mut scene = Scene::new();
    scene.add(Mesh::new(sheet_at(0.0), faces)?);
    scene.add(Mesh::new(card, [[0, 1, 2], [0, 2, 3]])?);

    let renderer = Renderer::new(Options::new())?;
    let uploaded = renderer.upload_with(&scene, Outlook::frames(FRAMES as u64).size(SIDE, SIDE))?;
    let camera = Camera::builder().size(SIDE, SIDE).eye([0.0, 0.0, 4.0]).target([0.0; 3]).ortho(2.0).build()?;

    // A view borrows its vertices, and changes nothing in the upload.
    let shapes: Vec<_> = (0..FRAMES).map(|frame| sheet_at(frame as f32)).collect();
    let slid = |x: f64| [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let views: Vec<View> = (0..FRAMES)
        .map(|frame| View::new(camera).vertices(SHEET, &shapes[frame]).pose(CARD, slid(0.25 * frame as f64)))
        .collect();

    let (side, pixels) = (SIDE as usize, (SIDE * SIDE) as usize);
    let (mut objects, mut depth) = (vec![0_i64; FRAMES * pixels], vec![0.0_f32; FRAMES * pixels]);
    renderer.render_into(&uploaded, &views, Images::new().objects(&mut objects).depth(&mut depth))?;

    for (frame, (objects, depth)) in objects.chunks(pixels).zip(depth.chunks(pixels)).enumerate() {
        // The card moves by 8 pixels a frame. The middle pixel's centre is half a pixel to the right of x = 0.
        let column = objects.iter().position(|&object| object == CARD as i64).expect("the card shows") % side;
        let (found, expected) = (depth[pixels / 2 + side / 2], 4.0 - 0.25 * (3.0 / SIDE as f32 + frame as f32).sin());
        println!("frame {frame}: card at column {column:2}, sheet at depth {found:.3} (the formula: {expected:.3})");
    }
    Ok(())
}
