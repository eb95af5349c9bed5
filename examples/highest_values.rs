//! Half a billion points become an image of their highest values, in bounded memory.

use rayon::prelude::*;
use tilerast::{Camera, Options, Point, PointRule, Renderer, ValueType};

fn main() -> tilerast::Result<()> {
    let from_above = Camera::builder().eye([0.5, 0.5, 2.0]).target([0.5, 0.5, 0.0]).ortho(1.0).size(1024, 1024);
    let renderer = Renderer::new(Options::new())?;
    let mut stream = renderer.stream(&from_above.build()?, PointRule::Max, 1)?;
    for first in (0..500_000_000).step_by(20_000_000) {
        let read = |chunk: &mut [Point]| chunk.par_iter_mut().enumerate().for_each(|(i, p)| *p = measured(first + i));
        stream.push_with(20_000_000, ValueType::U32, read)?;
    }
    let frame = stream.finish()?;
    let centre = 512 * 1024 + 512;
    println!("at the centre, point {} wins with {}", frame.ids()[centre], frame.values()[centre]);
    Ok(())
}

/// Stands for your sensor or your file.
fn measured(index: usize) -> Point {
    let [x, y, value] =
        [0.754_877_666_246_693, 0.569_840_290_998_053, 0.414_213_562_373_095].map(|step| (index as f64 * step).fract());
    Point { position: [x as f32, y as f32, 0.0], value: (value * 1e9) as u32 }
}
