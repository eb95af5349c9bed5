//! A grid as a tiled, compressed GeoTIFF.

use std::io::{Seek, Write};

use rayon::prelude::*;
use tiff::TiffResult;
use tiff::encoder::compression::{CompressionAlgorithm, Deflate, DeflateLevel};
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag};

use super::Grid;
use super::lattice::Window;
use crate::io::points::{Crs, EncodedKeys};

const TILE_SIDE: usize = 256;
/// Tiles are compressed in parallel, this many at a time.
const TILES_AT_ONCE: usize = 64;
/// What most programs mark empty cells with. NaN takes its place in a grid that has this value.
const USUAL_NO_DATA: f64 = -9999.0;

pub(super) fn write(grid: &Grid, file: impl Write + Seek) -> TiffResult<()> {
    let raster = Raster::of(grid);
    // The kind is written first, so it is chosen for tiles that do not shrink at all, and might grow.
    let filled_tiles = raster.tiles.iter().filter(|&&tile| !grid.cells.is_blank(tile)).count();
    match filled_tiles * TILE_SIDE * TILE_SIDE * raster.sample_size() < 0xC000_0000 {
        true => raster.write::<TiffKindStandard>(file),
        false => raster.write::<TiffKindBig>(file),
    }
}

struct Raster<'a> {
    grid: &'a Grid,
    /// In the file's order, from the top left. Those at the right and the bottom reach past the grid.
    tiles: Vec<Window>,
    fits_f32: bool,
    no_data: f64,
}

impl<'a> Raster<'a> {
    fn of(grid: &'a Grid) -> Self {
        let tile = |column, row| Window {
            min: grid.cell(column, row + TILE_SIDE - 1),
            max: grid.cell(column + TILE_SIDE - 1, row),
        };
        let starts = |length| (0..length).step_by(TILE_SIDE);
        let tiles = starts(grid.height()).flat_map(|row| starts(grid.width()).map(move |column| tile(column, row)));
        // GDAL takes values that are merely very near the mark for empty too.
        let is_usual_free = grid.cells.values().all(|value| (value - USUAL_NO_DATA).abs() > 0.1);
        Self {
            grid,
            tiles: tiles.collect(),
            fits_f32: grid.cells.values().all(|value| f64::from(value as f32) == value),
            no_data: if is_usual_free { USUAL_NO_DATA } else { f64::NAN },
        }
    }

    fn sample_size(&self) -> usize {
        if self.fits_f32 { size_of::<f32>() } else { size_of::<f64>() }
    }

    fn write<K: TiffKind>(&self, file: impl Write + Seek) -> TiffResult<()> {
        let mut encoder = TiffEncoder::<_, K>::new_generic(file)?;
        let mut directory = encoder.image_directory()?;
        self.write_tiles(&mut directory)?;
        directory.write_tag(Tag::ImageWidth, self.grid.width() as u32)?;
        directory.write_tag(Tag::ImageLength, self.grid.height() as u32)?;
        directory.write_tag(Tag::TileWidth, TILE_SIDE as u16)?;
        directory.write_tag(Tag::TileLength, TILE_SIDE as u16)?;
        directory.write_tag(Tag::SamplesPerPixel, 1_u16)?;
        directory.write_tag(Tag::BitsPerSample, 8 * self.sample_size() as u16)?;
        directory.write_tag(Tag::SampleFormat, SampleFormat::IEEEFP.to_u16())?;
        directory.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
        directory.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero.to_u16())?;
        directory.write_tag(Tag::PlanarConfiguration, PlanarConfiguration::Chunky.to_u16())?;
        self.write_geography(&mut directory)?;
        directory.finish()
    }

    fn write_tiles<K: TiffKind>(&self, directory: &mut DirectoryEncoder<impl Write + Seek, K>) -> TiffResult<()> {
        let mut put = |mut bytes: Vec<u8>| -> TiffResult<_> {
            let size = bytes.len() as u32;
            // What comes after must start on a word.
            bytes.resize(bytes.len().next_multiple_of(2), 0);
            Ok((directory.write_data(&bytes[..])?, size))
        };
        let (mut offsets, mut sizes, mut blank) = (Vec::new(), Vec::new(), None);
        for tiles in self.tiles.chunks(TILES_AT_ONCE) {
            let compressed =
                tiles.par_iter().map(|&tile| (!self.grid.cells.is_blank(tile)).then(|| self.compress(tile)));
            for (&tile, bytes) in tiles.iter().zip(compressed.collect::<Vec<_>>()) {
                // All blank tiles point at one copy.
                let (offset, size) = match (bytes, blank) {
                    (Some(bytes), _) => put(bytes?)?,
                    (None, Some(place)) => place,
                    (None, None) => *blank.insert(put(self.compress(tile)?)?),
                };
                offsets.push(K::convert_offset(offset)?);
                sizes.push(size);
            }
        }
        directory.write_tag(Tag::TileOffsets, K::convert_slice(&offsets))?;
        directory.write_tag(Tag::TileByteCounts, &sizes[..])
    }

    /// No predictor is used: heights in whole centimetres repeat exactly, and their differences do not.
    fn compress(&self, tile: Window) -> TiffResult<Vec<u8>> {
        let mut samples = Vec::with_capacity(TILE_SIDE * TILE_SIDE * self.sample_size());
        for y in (tile.min.y..=tile.max.y).rev() {
            for value in (tile.min.x..=tile.max.x).map(|x| self.grid.stored((x, y).into(), self.no_data)) {
                match self.fits_f32 {
                    true => samples.extend((value as f32).to_ne_bytes()),
                    false => samples.extend(value.to_ne_bytes()),
                }
            }
        }
        let mut bytes = Vec::new();
        Deflate::with_level(DeflateLevel::Fast).write_to(&mut bytes, &samples)?;
        Ok(bytes)
    }

    fn write_geography<K: TiffKind>(&self, directory: &mut DirectoryEncoder<impl Write + Seek, K>) -> TiffResult<()> {
        let ([west, _, _, north], cell_size) = (self.grid.bounds(), self.grid.lattice.cell_size);
        directory.write_tag(Tag::ModelPixelScaleTag, &[cell_size, cell_size, 0.0][..])?;
        directory.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, west, north, 0.0][..])?;
        if let Some(keys) = self.grid.crs.as_ref().and_then(Crs::geo_keys) {
            let EncodedKeys { directory: shorts, doubles, text } = keys.encode();
            directory.write_tag(Tag::GeoKeyDirectoryTag, &shorts[..])?;
            if !doubles.is_empty() {
                directory.write_tag(Tag::GeoDoubleParamsTag, &doubles[..])?;
            }
            if !text.is_empty() {
                directory.write_tag(Tag::GeoAsciiParamsTag, text.as_str())?;
            }
        }
        directory.write_tag(
            Tag::GdalNodata,
            if self.no_data.is_nan() { "nan".into() } else { self.no_data.to_string() }.as_str(),
        )
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use tiff::decoder::{Decoder, DecodingResult};

    use super::*;
    use crate::GridOptions;
    use crate::io::{PointFiles, ReadOptions};

    /// Only gigabytes of cells lead here through the public interface.
    #[test]
    fn a_bigtiff_holds_the_same_cells() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("points.xyz");
        std::fs::write(&path, "0 0 1.5\n299 1 2.5\n").unwrap();
        let grid = Grid::new(&PointFiles::open([path], &ReadOptions::new()).unwrap(), &GridOptions::new(1.0)).unwrap();
        let mut file = Cursor::new(Vec::new());
        Raster::of(&grid).write::<TiffKindBig>(&mut file).unwrap();
        assert!(file.get_ref()[2..4].contains(&43));
        file.rewind().unwrap();
        let DecodingResult::F32(cells) = Decoder::new(file).unwrap().read_image().unwrap() else { panic!("not f32") };
        assert_eq!((cells.len(), cells[0], cells[299], cells[300]), (600, -9999.0, 2.5, 1.5));
    }
}
