//! Fixtures, and ways to see what was read or written.

use std::fs;
use std::path::{Path, PathBuf};

use las::point::{Classification, Format};
use tilerast::io::{Output, PointFiles, PointFormat, ReadOptions};
use tilerast::{Grid, GridFormat, GridOptions, Rect, Result};

use crate::mutation::Random;

/// A folder that is removed when the test ends.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// A LAS file, or LAZ if the name says so, written by the `las` crate and not by the code under test.
    pub fn las(&self, name: &str, header: las::Builder, points: &[las::Point]) -> PathBuf {
        let mut writer = las::Writer::from_path(self.path(name), header.into_header().unwrap()).unwrap();
        points.iter().for_each(|point| writer.write_point(point.clone()).unwrap());
        writer.close().unwrap();
        self.path(name)
    }
}

pub const ORIGIN: [f64; 2] = [612_000.0, 5_412_000.0];

/// A header for centimetres from [`ORIGIN`].
pub fn header(minor: u8, format: u8) -> las::Builder {
    let mut header = las::Builder::from((1, minor));
    let centimetres = |offset| las::Transform { scale: 0.01, offset };
    header.point_format = Format::new(format).unwrap();
    header.transforms = las::Vector { x: centimetres(ORIGIN[0]), y: centimetres(ORIGIN[1]), z: centimetres(0.0) };
    header
}

pub fn record(user: &str, record_id: u16, data: impl Into<Vec<u8>>) -> las::Vlr {
    las::Vlr { user_id: user.into(), record_id, description: String::new(), data: data.into() }
}

/// Points over 40 by 30 metres with every attribute of their format, and few enough heights that many tie.
pub fn survey(format: Format, count: usize) -> Vec<las::Point> {
    let mut random = Random(7);
    let point = |index: usize| {
        let mut below = |limit| random.below(limit) as u16;
        las::Point {
            x: f64::from(below(4000)) * 0.01 + ORIGIN[0],
            y: f64::from(below(3000)) * 0.01 + ORIGIN[1],
            z: (f64::from(below(200)) - 50.0) * 0.01,
            intensity: below(65536),
            return_number: 1 + below(3) as u8,
            number_of_returns: 3,
            classification: Classification::new(1 + below(6) as u8).unwrap(),
            is_key_point: below(2) == 0,
            user_data: below(256) as u8,
            point_source_id: below(9),
            gps_time: format.has_gps_time.then_some(3e8 + index as f64 * 1e-6),
            color: format.has_color.then(|| las::Color::new(below(65536), below(65536), below(65536))),
            nir: format.has_nir.then(|| below(65536)),
            waveform: format.has_waveform.then(Default::default),
            extra_bytes: (0..format.extra_bytes).map(|_| below(256) as u8).collect(),
            ..Default::default()
        }
    };
    (0..count).map(point).collect()
}

pub fn grid_of(paths: &[&Path], options: &GridOptions) -> Result<Grid> {
    Grid::new(&PointFiles::open(paths, &ReadOptions::new())?, options)
}

/// The cells, row by row from the north.
pub fn cells(grid: &Grid) -> Vec<Vec<Option<f64>>> {
    (0..grid.height()).map(|row| (0..grid.width()).map(|column| grid.value(column, row)).collect()).collect()
}

/// The bytes of the file that `write` makes.
pub fn written(write: impl FnOnce(&mut Output) -> Result<()>) -> Result<Vec<u8>> {
    let folder = Folder::new();
    let mut output = Output::create(folder.path("output"))?;
    write(&mut output)?;
    output.commit()?;
    Ok(fs::read(folder.path("output")).unwrap())
}

pub fn saved(grid: &Grid, format: GridFormat) -> Vec<u8> {
    written(|output| grid.write(output, format)).unwrap()
}

pub fn everywhere() -> Rect {
    Rect::world([f64::MIN, f64::MIN, f64::MAX, f64::MAX])
}

pub fn selected(paths: &[&Path], options: &ReadOptions, rect: &Rect, format: PointFormat) -> Result<Vec<u8>> {
    written(|output| PointFiles::open(paths, options)?.select(rect, output, format).map(drop))
}

/// All that is read from a file, as CSV.
pub fn dump_with(path: &Path, options: &ReadOptions) -> Result<String> {
    selected(&[path], options, &everywhere(), PointFormat::Csv).map(|bytes| String::from_utf8(bytes).unwrap())
}

pub fn dump(path: &Path) -> Result<String> {
    dump_with(path, &ReadOptions::new())
}

/// One field of every point.
pub fn column(path: &Path, name: &str) -> Vec<f64> {
    let table = dump(path).unwrap();
    let mut rows = table.lines().map(|line| line.split(','));
    let place = rows.next().unwrap().position(|heading| heading == name).unwrap_or_else(|| panic!("no {name}"));
    rows.map(|mut row| row.nth(place).unwrap().parse().unwrap()).collect()
}

/// The eight-byte elements of a NumPy array.
pub fn npy_elements<T>(bytes: &[u8], decode: fn([u8; 8]) -> T) -> Vec<T> {
    let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    bytes[start..].as_chunks().0.iter().copied().map(decode).collect()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "`{message}` should hold {words:?}");
}
