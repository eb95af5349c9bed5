//! Files from other programs, against what independent readers make of them. They lie beside the project.

use std::path::Path;

use serde_json::Value;
use tilerast::GridOptions;
use tilerast::io::{self, ReadOptions};

use crate::support::{cells, grid_of};

fn check_folder(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name);
    let Ok(listing) = std::fs::read(folder.join("expected.json")) else {
        // Written past the test harness, which hides what a passing test prints.
        let notice = format!("SKIPPED: there is no test data in {}\n", folder.display());
        return std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
    };
    let listing: serde_json::Map<String, Value> = serde_json::from_slice(&listing).unwrap();
    assert!(!listing.is_empty());
    for (name, expected) in listing {
        match expected["error"].as_array() {
            Some(words) => {
                let message = grid_of(&[&folder.join(&name)], &GridOptions::new(1.0)).unwrap_err().to_string();
                assert!(words.iter().any(|word| message.contains(word.as_str().unwrap())), "{message}");
            }
            None => check_file(&folder.join(name), &expected),
        }
    }
}

fn check_file(path: &Path, expected: &Value) {
    let info = io::info(path, &ReadOptions::new()).unwrap();
    assert_eq!(info.points(), expected["points"], "{path:?}");
    let bounds: [[f64; 3]; 2] = serde_json::from_value(expected["bounds"].clone()).unwrap();
    for (found, wanted) in info.bounds().unwrap().as_flattened().iter().zip(bounds.as_flattened()) {
        assert!((found - wanted).abs() <= 1e-15 * wanted.abs(), "{path:?}: {found} is not {wanted}");
    }
    if let Some(epsg) = expected.get("epsg") {
        assert_eq!(info.epsg().map(u64::from), epsg.as_u64(), "{path:?}");
    }
    let loaded = io::load(&[path], &ReadOptions::new()).unwrap();
    assert!(loaded.scene().bounds().is_some(), "{path:?}");

    let Some(wanted) = expected.get("grid") else { return };
    let grid = grid_of(&[path], &GridOptions::new(wanted["cell"].as_f64().unwrap())).unwrap();
    let found = [grid.width(), grid.height(), grid.filled()].map(Value::from);
    assert_eq!(found, ["width", "height", "filled"].map(|key| wanted[key].clone()), "{path:?}");
    let (sum, wanted) = (cells(&grid).into_iter().flatten().flatten().sum::<f64>(), wanted["sum"].as_f64().unwrap());
    assert!((sum - wanted).abs() <= 1e-6 + 1e-12 * wanted.abs(), "{path:?}: {sum} is not {wanted}");
}

#[test]
fn public_files_give_their_expected_values() {
    check_folder("points");
}

#[test]
fn reported_faults_give_their_expected_values() {
    check_folder("cases/points");
}
