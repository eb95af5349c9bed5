//! From a model to a picture: `cargo run --example picture -- scenes/still-life.toml picture.png`.

use tilerast::io::{Output, ReadOptions, load};
use tilerast::{Options, Renderer, Shading};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give an input and an output".into());
    };
    let mut output = Output::create(output)?;
    let loaded = load(&[input], &ReadOptions::new())?;
    let camera = loaded.camera().fit(loaded.scene())?;

    let renderer = Renderer::new(Options::new())?;
    let frame = renderer.render(&renderer.upload_for(loaded.scene(), 1)?, &camera)?;
    output.write_color(frame.size(), &frame.color(&Shading::new()))?;
    Ok(output.commit()?)
}
