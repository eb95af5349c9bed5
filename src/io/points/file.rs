//! One point file of any format.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use glam::{DAffine3, DVec3};

use super::blocks::Blocks;
use super::color::Colors;
use super::crs::Crs;
use super::field::{self, Coding, Field, FieldIndex, Records, Scalar};
use super::filter::{FileFilter, Verdicts};
use super::options::ReadOptions;
use super::point_block::{PointBlock, is_usable};
use super::source::Table;
use super::survey::Survey;
use super::viewpoint::Viewpoint;
use super::{bin, colmap, las, npy, pcd, ply, splats, text};
use crate::error::{Error, Result};
use crate::io::format::{self, Format};
use crate::io::ply::header::Header as PlyHeader;
use crate::io::{Cause, Parsed, input};
use crate::scene::camera::presentation::{Hints, Sample};
use crate::scene::{Area, Bounds, CloudExtent};

/// A point cloud on disk. Opening reads the header; the points can then be streamed any number of times.
pub(crate) struct PointFile {
    path: PathBuf,
    format: Format,
    /// The bytes of its content, which for gzip are more than those on disk.
    pub(super) size: u64,
    pub(super) table: Table,
    pub(super) position: [Field; 3],
    pub(super) value: Field,
    pub is_value_named: bool,
    /// Whether the box in its header is believed.
    pub is_trusted: bool,
    pub filter: FileFilter,
    field_index: FieldIndex,
    colors: OnceLock<Option<Colors>>,
    survey: OnceLock<Survey>,
    _retention: input::Retention,
}

impl PointFile {
    /// The folder of a COLMAP model stands for its points.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        options.filter.check()?;
        let path = &format::colmap_points(path.as_ref()).unwrap_or_else(|| path.as_ref().into());
        Self::open_as(path, None, options)
    }

    /// The same for a file, whose format may have been found already.
    pub fn open_as(path: &Path, format: Option<Format>, options: &ReadOptions) -> Result<Self> {
        let (_open, size) = input::open(path).map_err(|error| Error::file(path, error))?;
        let format = format.map_or_else(|| Format::of(path), Ok)?;
        let table = match format {
            _ if size == 0 => Ok(Table::empty()),
            Format::Las => las::open(path, size),
            Format::Pcd => pcd::open(path, size),
            Format::Ply => ply::open(path, size, &PlyHeader::read(path)?).map(splats::with_colors),
            Format::Text if options.columns.is_some() => text::open(path, options),
            Format::Text => colmap::open_text(path).transpose().unwrap_or_else(|| text::open(path, options)),
            Format::Npy => npy::open(path, size, options.columns.as_deref()),
            Format::Bin if format::content_extension(path) == "splat" => splats::open(size),
            Format::Bin => {
                colmap::open_binary(path, size).transpose().unwrap_or_else(|| bin::open(path, size, options))
            }
            Format::Obj | Format::Stl | Format::Off | Format::Gltf | Format::Scene => {
                Err("this is a model or a scene; a point cloud is LAS, LAZ, PCD, PLY, NPY, BIN or text".into())
            }
        };
        let file = table.and_then(|table| Ok(Self::new(path, format, size, table, options)?));
        file.map_err(|cause| Error::file(path, cause))
    }

    /// A table that is no file. It is taken as a NumPy array would be.
    pub(super) fn in_memory(name: &str, table: Table, options: &ReadOptions) -> Result<Self> {
        options.filter.check()?;
        Self::new(name.as_ref(), Format::Npy, 0, table, options).map_err(|cause| Error::file(name, cause))
    }

    fn new(path: &Path, format: Format, size: u64, mut table: Table, options: &ReadOptions) -> Parsed<Self> {
        let may_lack_z = matches!(format, Format::Text | Format::Npy | Format::Bin);
        let only_other_field = if may_lack_z { lay_flat(&mut table, options) } else { None };
        let require = |name: &str| match field::find(&table.fields, name) {
            Some(field) => Ok(field.clone()),
            // A file without points lacks no field, so that it can be passed over among others.
            None if table.count == Some(0) => Ok(Field::new(name, 0, Scalar::U8)),
            None => Err(missing(name, &table.fields)),
        };
        let position = [require("x")?, require("y")?, require("z")?];
        let value = match &options.value {
            Some(name) => require(name)?,
            None => field::find(&table.fields, "value").or(only_other_field.as_ref()).unwrap_or(&position[2]).clone(),
        };
        let filter = options.filter.fitted(require)?;
        Ok(Self {
            path: path.into(),
            format,
            size,
            filter,
            field_index: FieldIndex::default(),
            table,
            position,
            value,
            is_value_named: options.value.is_some(),
            is_trusted: options.trusts_bounds,
            colors: OnceLock::new(),
            survey: OnceLock::new(),
            _retention: input::Retention,
        })
    }

    /// Whether it is a PLY mesh, of which only the vertices are read.
    pub fn has_faces(&self) -> bool {
        self.format == Format::Ply
            && self.size > 0
            && PlyHeader::read(&self.path).is_ok_and(|header| header.has_faces())
    }

    /// About how many points it holds, without reading them: by its header, or else by its size.
    pub fn estimated_count(&self) -> u64 {
        const TEXT_POINT_BYTES: u64 = 24;
        self.count_hint().unwrap_or(self.size / TEXT_POINT_BYTES)
    }

    /// Which way is up in most files of its format.
    pub fn usual_up(&self) -> [f64; 3] {
        self.format.up()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of the fields, coordinates included.
    pub fn fields(&self) -> Vec<String> {
        self.table.fields.iter().map(|field| field.name.clone()).collect()
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.field_index.find(&self.table.fields, name)
    }

    /// The field called `name`, or an error that lists those there are. Any will do in a file without points.
    pub fn require(&self, name: &str) -> Result<&Field> {
        let stand_in = (self.table.count == Some(0)).then_some(&self.value);
        self.field(name).or(stand_in).ok_or_else(|| self.error(missing(name, &self.table.fields)))
    }

    /// The box that the header puts the points in, which may be wrong. It is empty if there is none.
    pub fn claimed_bounds(&self) -> Bounds {
        self.table.claimed_bounds
    }

    /// The area that its header gives and the number of its points, if those are believed.
    pub fn trusted_area(&self) -> Option<(Area, u64)> {
        let (area, count) = (Area::from(self.claimed_bounds()), self.table.count?);
        (self.is_trusted && !area.is_empty()).then_some((area, count))
    }

    /// The warning for a trusted file whose points were `found` outside its box.
    pub fn overreach(&self, found: Area) -> Option<String> {
        let (claimed, _) = self.trusted_area().filter(|(claimed, _)| !claimed.holds(found))?;
        let cause = format!("its points reach {found}, outside its header's box of {claimed}");
        Some(self.error(format_args!("{cause}, so results that skip this file may lack some")).to_string())
    }

    /// Whether a pass over a part of its area can leave blocks out.
    pub fn has_index(&self) -> bool {
        self.table.source.has_index()
    }

    /// The fields of x, y, z and the value.
    pub fn point_fields(&self) -> [&Field; 4] {
        let [x, y, z] = &self.position;
        [x, y, z, &self.value]
    }

    pub fn crs(&self) -> Option<&Crs> {
        self.table.crs.as_ref()
    }

    /// How many points the header promises: good for a progress bar, and not for an allocation.
    pub fn count_hint(&self) -> Option<u64> {
        self.survey.get().map(|survey| survey.count).or(self.table.count)
    }

    /// One pass over the records: see [`Table::for_each_block`].
    pub fn for_each_block<T: Default + Send>(
        &self,
        wanted: &[&Field],
        prepare: impl Fn(Records, &mut T) + Sync,
        consume: impl FnMut(u64, &mut T) -> Result<ControlFlow<()>>,
    ) -> Result<u64> {
        self.table.for_each_block(&self.path, wanted, prepare, consume)
    }

    /// The same, where an index may leave out blocks that have no point in `area`. They come as blocks of no records.
    pub fn for_each_block_in<T: Default + Send>(
        &self,
        area: Area,
        wanted: &[&Field],
        prepare: impl Fn(Records, &mut T) + Sync,
        consume: impl FnMut(u64, &mut T) -> Result<ControlFlow<()>>,
    ) -> Result<u64> {
        self.table.for_each_of(Blocks::Meeting(area), &self.path, wanted, prepare, consume)
    }

    /// The box around the points that can be drawn, and how many cannot. It takes one pass, the first time.
    pub fn extent(&self) -> Result<CloudExtent> {
        Ok(self.survey(|_| ())?.extent)
    }

    /// The number of points, skipped ones included. It comes from the same pass as [`Self::extent`].
    pub fn count(&self) -> Result<u64> {
        Ok(self.survey(|_| ())?.count)
    }

    /// `advance` gets the number of points of each block that is read.
    pub(super) fn survey(&self, mut advance: impl FnMut(u64)) -> Result<Survey> {
        self.survey.get().map_or_else(|| self.survey_anew(|block, _| advance(block.x.len() as u64)), |&known| Ok(known))
    }

    fn survey_anew(&self, visit: impl FnMut(&PointBlock, &Verdicts)) -> Result<Survey> {
        let survey = Survey::of(&self.table, &self.path, self.point_fields(), &self.filter, visit)?;
        Ok(*self.survey.get_or_init(|| survey))
    }

    /// Adds the file's points to `sample`, in the pass that measures them.
    pub(super) fn add_to(&self, sample: &mut Sample, mut advance: impl FnMut(u64)) -> Result<()> {
        let first = sample.count();
        let Survey { rounding, .. } = self.survey_anew(|block, verdicts| {
            advance(block.x.len() as u64);
            sample.add(block.x.len(), |index| {
                let position = DVec3::new(block.x[index], block.y[index], block.z[index]);
                (is_usable(position, block.values[index]) && verdicts.passes(index)).then_some(position)
            });
        })?;
        // A stream must get the very camera that the loaded cloud gets.
        sample.move_from(first, |position| rounding.as_loaded(position));
        Ok(())
    }

    /// Whether the points have colours. Colour fields that were never filled in do not count.
    pub fn has_colors(&self) -> bool {
        self.colors().is_some()
    }

    pub fn colors(&self) -> Option<&Colors> {
        const COLORED_ROW_BYTES: u64 = 40;
        let count = self.table.count.unwrap_or(self.size / COLORED_ROW_BYTES);
        self.colors.get_or_init(|| Colors::find(&self.table, &self.path, count)).as_ref()
    }

    /// The sensor's pose, from a PCD file's `VIEWPOINT` or a PLY file's `camera`. It is read on each call, and in an
    /// ASCII PLY file it lies after the points. One that is damaged counts as none.
    pub(super) fn viewpoint(&self) -> Option<Viewpoint> {
        match self.format {
            Format::Pcd => pcd::viewpoint(&self.path),
            Format::Ply => ply::viewpoint(&self.path),
            _ => None,
        }
    }

    /// What the file says about how to show it.
    pub fn hints(&self) -> Hints {
        let viewpoint = self.viewpoint();
        Hints {
            sensor: viewpoint.map(|pose| DAffine3::from_rotation_translation(pose.rotation, pose.position)),
            is_depth_image: viewpoint.is_some_and(|pose| pose.is_organised),
            is_z_up: self.format == Format::Las,
            is_y_down: self.table.is_y_down,
            point_size: None,
        }
    }

    /// What is odd about a file that can be read all the same.
    pub fn warning(&self) -> Option<String> {
        self.table.oddity.as_ref().map(|oddity| self.error(oddity.as_str()).to_string())
    }

    pub fn error(&self, cause: impl Into<Cause>) -> Error {
        Error::file(&self.path, cause)
    }
}

/// Gives a table that has x and y but no z a z of zero. Returns its other field, if it has just one.
fn lay_flat(table: &mut Table, options: &ReadOptions) -> Option<Field> {
    let find = |name| field::find(&table.fields, name);
    let (x, y) = find("x").zip(find("y")).filter(|_| find("z").is_none())?;
    let others: Vec<_> = table.fields.iter().filter(|&field| field != x && field != y).collect();
    let only_other = if let [only] = others[..] { Some(only.clone()) } else { None };
    // One of the other fields may be a height under a name that is not known.
    if options.value.is_none() && find("value").is_none() && !others.is_empty() {
        let value = match &only_other {
            Some(field) => format!("its value is {}", crate::io::text::quote(field.name.as_bytes())),
            None => "so are the values, unless a field is chosen".into(),
        };
        let warning = format!("no column is named z or a height, so z is 0, and {value}");
        table.oddity = Some(table.oddity.iter().fold(warning, |warning, other| format!("{other}; {warning}")));
    }
    // Zero times x needs no room in the records.
    let z = Field { name: "z".into(), ..x.clone().coded(Coding::Scaled { scale: 0.0, offset: 0.0 }) };
    table.fields.push(z);
    only_other
}

fn missing(name: &str, fields: &[Field]) -> String {
    let names: Vec<_> = fields.iter().map(|field| field.name.replace(char::is_control, "?")).collect();
    format!("there is no field `{name}`; the fields are {}", names.join(", "))
}
