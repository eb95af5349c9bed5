//! Coordinate systems are recognised, compared and carried into GeoTIFFs.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use tiff::decoder::Decoder;
use tiff::tags::Tag;
use tilerast::{GridFormat, GridOptions};

use crate::support::{Folder, assert_refused, grid_of, header, record, saved, survey};

pub const UTM_32: &str =
    r#"PROJCS["ETRS89 / UTM 32N",GEOGCS["ETRS89",AUTHORITY["EPSG","4258"]],AUTHORITY["EPSG","25832"]]"#;
const NAMELESS: &str = r#"PROJCS["Site, grid [m]",GEOGCS["ETRS89",AUTHORITY["EPSG","4258"]],UNIT["metre",1]]"#;

fn with_wkt(folder: &Folder, name: &str, wkt: &str) -> PathBuf {
    let mut header = header(4, 6);
    header.has_wkt_crs = true;
    header.evlrs.push(record("LASF_Projection", 2112, format!("{wkt}\0")));
    let points = survey(header.point_format, 5);
    folder.las(name, header, &points)
}

fn with_keys(folder: &Folder, name: &str, keys: &[[u16; 4]], text: &str) -> PathBuf {
    let mut header = header(2, 0);
    let directory = [[1, 1, 0, keys.len() as u16]]
        .iter()
        .chain(keys)
        .flatten()
        .flat_map(|short| short.to_le_bytes())
        .collect::<Vec<_>>();
    header.vlrs.extend([record("LASF_Projection", 34735, directory), record("LASF_Projection", 34737, text)]);
    let points = survey(header.point_format, 5);
    folder.las(name, header, &points)
}

/// The key directory without its head, and the text of the keys.
fn keys_in_geotiff(path: &Path, options: &GridOptions) -> (Vec<u16>, String) {
    let mut tiff = Decoder::new(Cursor::new(saved(&grid_of(&[path], options).unwrap(), GridFormat::GeoTiff))).unwrap();
    let directory = tiff.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap();
    assert_eq!(directory.len(), 4 + 4 * usize::from(directory[3]));
    (directory[4..].to_vec(), tiff.get_tag_ascii_string(Tag::GeoAsciiParamsTag).unwrap_or_default())
}

#[test]
fn keys_are_sorted_completed_and_freed_of_padding() {
    let folder = Folder::new();
    let path =
        with_keys(&folder, "keys.las", &[[3072, 0, 1, 25832], [1026, 34737, 4, 0], [1025, 0, 1, 2], [0; 4]], "UTM\0");
    let expected = [[1024, 0, 1, 1], [1025, 0, 1, 1], [1026, 34737, 4, 0], [3072, 0, 1, 25832]].concat();
    assert_eq!(keys_in_geotiff(&path, &GridOptions::new(1.0)), (expected, "UTM|".into()));
}

#[test]
fn wkt_becomes_its_codes_or_else_is_quoted_whole() {
    let (folder, options) = (Folder::new(), GridOptions::new(1.0));
    let compound = format!(r#"COMPD_CS["both",{UTM_32},VERT_CS["DHHN",AUTHORITY["EPSG","7837"]]]"#);
    let (keys, _) = keys_in_geotiff(&with_wkt(&folder, "compound.laz", &compound), &options);
    assert_eq!(keys, [[1024, 0, 1, 1], [1025, 0, 1, 1], [3072, 0, 1, 25832], [4096, 0, 1, 7837]].concat());
    let (keys, _) =
        keys_in_geotiff(&with_wkt(&folder, "degrees.las", r#"GEOGCRS["WGS 84",ID["EPSG",4326]]"#), &options);
    assert_eq!(keys, [[1024, 0, 1, 2], [1025, 0, 1, 1], [2048, 0, 1, 4326]].concat());
    let (keys, text) = keys_in_geotiff(&with_wkt(&folder, "site.las", NAMELESS), &options);
    assert_eq!((&keys[..4], text), (&[1024, 0, 1, 32767][..], format!("ESRI PE String = {NAMELESS}|")));
}

#[test]
fn a_system_that_cannot_be_carried_over_is_a_warning() {
    let folder = Folder::new();
    let grid = grid_of(&[&with_wkt(&folder, "odd.las", "ask the surveyor")], &GridOptions::new(1.0)).unwrap();
    assert!(matches!(grid.warnings(), [warning] if warning.contains("cannot be carried over")));
}

#[test]
fn a_code_labels_only_what_has_no_other() {
    let (folder, labelled) = (Folder::new(), |code| GridOptions::new(1.0).epsg(code));
    let bare = folder.file("bare.xyz", "1 2 3\n");
    assert_eq!(keys_in_geotiff(&bare, &labelled(4647)).0[8..], [3072, 0, 1, 4647]);
    assert_eq!(keys_in_geotiff(&bare, &labelled(6318)).0[8..], [2048, 0, 1, 6318]);
    assert_refused(grid_of(&[&bare], &labelled(900_913)), &["EPSG:900913"]);
    assert_refused(grid_of(&[&with_wkt(&folder, "utm.las", UTM_32)], &labelled(4326)), &["EPSG:25832", "EPSG:4326"]);
}

#[test]
fn files_in_different_systems_are_refused_by_name() {
    let (folder, options) = (Folder::new(), GridOptions::new(1.0));
    let wkt = with_wkt(&folder, "wkt.las", UTM_32);
    let same = with_keys(&folder, "same.las", &[[3072, 0, 1, 25832]], "");
    let other = with_keys(&folder, "other.las", &[[3072, 0, 1, 25833]], "");
    assert_eq!(grid_of(&[&wkt, &same], &options).unwrap().epsg(), Some(25832));
    assert_refused(grid_of(&[&wkt, &same, &other], &options), &["wkt.las", "other.las", "25832", "25833"]);
    assert_refused(grid_of(&[&wkt, &with_wkt(&folder, "site.las", NAMELESS)], &options), &["Site, grid [m]"]);
    let mixed = grid_of(&[&folder.file("bare.xyz", "612000 5412000 1\n"), &wkt], &options).unwrap();
    assert!(mixed.epsg() == Some(25832) && mixed.warnings()[0].contains("bare.xyz"));
}
