//! The generated geometry of the workloads, as `docs/workloads.md` defines it. x and y are fractions of the frame.

use std::f64::consts::TAU;

use rayon::prelude::*;

use crate::base::random::{hash, unit};
use crate::error::Result;
use crate::scene::{Mesh, Point};

pub(super) const WIDTH: u32 = 1920;
pub(super) const HEIGHT: u32 = 1080;
/// The points in a row of a scan.
const SCAN_COLUMNS: u32 = 25_000;

fn narrow(position: [f64; 3]) -> [f32; 3] {
    position.map(|coordinate| coordinate as f32)
}

fn centred(index: u32) -> f64 {
    unit(index) - 0.5
}

/// A mesh whose triangles share no vertices.
fn unindexed(count: u32, corner: impl Fn(u32, u32) -> [f64; 3] + Sync) -> Result<Mesh> {
    let positions: Vec<_> = (0..3 * count).into_par_iter().map(|i| narrow(corner(i / 3, i % 3))).collect();
    Mesh::new(positions, (0..count).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect::<Vec<_>>())
}

/// Random triangles, each in a square of `size` pixels.
pub(super) fn soup(count: u32, size: f64) -> Result<Mesh> {
    unindexed(count, |triangle, k| {
        let (base, own) = (16 * triangle, 16 * triangle + 3 + 3 * k);
        [
            unit(base) + size * centred(own) / f64::from(WIDTH),
            unit(base + 1) + size * centred(own + 1) / f64::from(HEIGHT),
            0.1 + 0.8 * unit(base + 2) + 0.05 * centred(own + 2),
        ]
    })
}

/// Diagonal triangles that run from the top of the frame to the bottom, and are a pixel wide there.
pub(super) fn slivers(count: u32) -> Result<Mesh> {
    unindexed(count, |triangle, k| {
        let (middle, lean) = (unit(4 * triangle), if triangle % 2 == 0 { 0.3 } else { -0.3 });
        let x = if k == 0 { middle - lean } else { middle + lean + f64::from(k) / f64::from(WIDTH) };
        [x, f64::from(k.min(1)), 0.1 + 0.8 * unit(4 * triangle + 1 + k.min(1))]
    })
}

/// Rectangles that each fill the frame, in order of depth.
pub(super) fn layers(count: u32, nearest_first: bool) -> Result<Mesh> {
    const CORNERS: [[f64; 2]; 6] = [[-0.1, -0.1], [1.1, -0.1], [1.1, 1.1], [-0.1, -0.1], [1.1, 1.1], [-0.1, 1.1]];
    unindexed(2 * count, |triangle, k| {
        let place = if nearest_first { triangle / 2 } else { count - 1 - triangle / 2 };
        let [x, y] = CORNERS[(triangle % 2 * 3 + k) as usize];
        [x, y, 0.1 + 0.8 * f64::from(place) / f64::from(count)]
    })
}

/// The triangles of `sheets` grids of `nx` × `ny` cells.
fn grid_triangles([sheets, nx, ny]: [u32; 3]) -> Vec<[u32; 3]> {
    let triangle = |triangle: u32| {
        let cell = triangle / 2;
        let a = (cell / (nx * ny) * (ny + 1) + cell / nx % ny) * (nx + 1) + cell % nx;
        let c = a + nx + 1;
        if triangle.is_multiple_of(2) { [a, a + 1, c] } else { [a + 1, c + 1, c] }
    };
    (0..2 * sheets * nx * ny).into_par_iter().map(triangle).collect()
}

/// Wavy grids that cross each other.
pub(super) fn sheets(size @ [sheets, nx, ny]: [u32; 3], shuffled: bool) -> Result<Mesh> {
    let vertex = |vertex: u32| {
        let (i, j, sheet) =
            (vertex % (nx + 1), vertex / (nx + 1) % (ny + 1), f64::from(vertex / ((nx + 1) * (ny + 1))));
        let x = (f64::from(i) + 0.4 * centred(2 * vertex)) / f64::from(nx);
        let y = (f64::from(j) + 0.4 * centred(2 * vertex + 1)) / f64::from(ny);
        narrow([x, y, 0.5 + 0.4 * (9.0 * x + 2.4 * sheet).sin() * (7.0 * y + 1.7 * sheet).cos()])
    };
    let mut triangles = grid_triangles(size);
    if shuffled {
        for last in (1..triangles.len()).rev() {
            triangles.swap(last, hash(last as u32) as usize % (last + 1));
        }
    }
    Mesh::new((0..sheets * (nx + 1) * (ny + 1)).into_par_iter().map(vertex).collect::<Vec<_>>(), triangles)
}

/// A ring of radius 1 and 2,048 triangles around the z axis.
pub(super) fn torus() -> Result<Mesh> {
    const SIDES: u32 = 32;
    let vertex = |vertex: u32| {
        let [around, across] =
            [vertex % (SIDES + 1), vertex / (SIDES + 1)].map(|i| TAU * f64::from(i % SIDES) / f64::from(SIDES));
        let radius = 0.7 + 0.3 * across.cos();
        narrow([radius * around.cos(), radius * around.sin(), 0.3 * across.sin()])
    };
    Mesh::new((0..(SIDES + 1) * (SIDES + 1)).map(vertex).collect::<Vec<_>>(), grid_triangles([1, SIDES, SIDES]))
}

/// A ball with bumps on it, of about as many triangles as a small scan has.
pub(super) fn boulder() -> Result<Mesh> {
    const SIDES: u32 = 186;
    let vertex = |vertex: u32| {
        let [around, down] =
            [vertex % (SIDES + 1) % SIDES, vertex / (SIDES + 1)].map(|i| f64::from(i) / f64::from(SIDES));
        let ((sin, cos), (ring, height)) = ((TAU * around).sin_cos(), (TAU / 2.0 * down).sin_cos());
        let direction = [ring * cos, height, ring * sin];
        let radius = 1.0 + 0.25 * direction.map(|coordinate| (7.0 * coordinate + 1.0).sin()).iter().product::<f64>();
        narrow(direction.map(|coordinate| radius * coordinate))
    };
    Mesh::new((0..(SIDES + 1) * (SIDES + 1)).map(vertex).collect::<Vec<_>>(), grid_triangles([1, SIDES, SIDES]))
}

/// How the points of a cloud are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Random,
    /// Row by row, as a scanner gives them.
    Scan,
    /// A scan whose values rise across the frame, as heights do on a hillside.
    Slope,
}

pub(crate) fn points(count: u32, order: Order) -> Vec<Point> {
    let point = |i: u32| {
        let (column, row) = (i % SCAN_COLUMNS, i / SCAN_COLUMNS);
        let [mut x, mut y, z] = [0, 1, 2].map(|axis| unit(4 * i + axis));
        if order != Order::Random {
            x = (f64::from(column) + x) / f64::from(SCAN_COLUMNS);
            y = (f64::from(row) + y) / f64::from(count / SCAN_COLUMNS);
        }
        let noise = hash(4 * i + 3);
        Point {
            position: narrow([x, y, z]),
            value: if order == Order::Slope { 4096 * (column + row) + (noise >> 18) } else { noise },
        }
    };
    (0..count).into_par_iter().map(point).collect()
}
