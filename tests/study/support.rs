//! Running `tilerast study`, and what every report must hold.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use tilerast::{DeviceInfo, Options, Scene};

/// The adapter, or nothing if the tests that need one are skipped.
pub static ADAPTER: LazyLock<Option<DeviceInfo>> =
    LazyLock::new(|| crate::engines::gpu(Options::new())?.upload(&Scene::new()).unwrap().device().cloned());

/// The binary, in a folder of its own, with arguments that hold no spaces.
pub struct Study {
    pub folder: TempDir,
    command: Command,
}

impl Study {
    pub fn new(arguments: &str) -> Self {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(env!("CARGO_BIN_EXE_tilerast")));
        command.current_dir(&folder).arg("study").args(arguments.split_whitespace()).args(["--out", "new/out"]);
        Self { folder, command }
    }

    pub fn with_file(self, name: &str, content: &str) -> Self {
        std::fs::write(self.folder.path().join(name), content).unwrap();
        self
    }

    /// No driver of this kind is compiled in.
    pub fn without_adapter(mut self) -> Self {
        self.command.env("WGPU_BACKEND", "gl");
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.folder.path().join("new/out").join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// Runs it, checks the three files, and returns the JSON file and standard output.
    #[track_caller]
    pub fn succeeds(&mut self, name: &str) -> (Value, String) {
        let output = self.command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let text = |extension| String::from_utf8(self.read(&format!("{name}.{extension}"))).unwrap();
        let (report, csv, svg): (Value, _, _) =
            (serde_json::from_str(&text("json")).unwrap(), text("csv"), text("svg"));

        assert!(csv.starts_with("variant,runs,median_ms,min_ms,max_ms,"), "{csv}");
        assert_eq!(csv.lines().count(), 1 + rows(&report).len());
        for (row, line) in rows(&report).iter().zip(csv.lines().skip(1)) {
            assert!(line.starts_with(&format!("{},{},{},", row["variant"], row["runs"], row["median_ms"])), "{line}");
            assert!(
                ["min_ms", "q1_ms", "median_ms", "q3_ms", "max_ms"].map(|key| number(row, key)).is_sorted(),
                "{row}"
            );
        }
        assert!(
            svg.starts_with("<svg") && svg.contains(report["question"].as_str().unwrap().split('\'').next().unwrap())
        );
        assert!(!svg.contains("NaN") && !verdict(&report).contains("NaN"), "{report}");
        (report, String::from_utf8(output.stdout).unwrap())
    }

    #[track_caller]
    pub fn fails(&mut self, code: i32, words: &str) {
        let output = self.command.output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(code) && message.contains(words), "{:?}: {message}", self.command);
        let written = Path::read_dir(&self.folder.path().join("new/out")).map_or(0, Iterator::count);
        assert_eq!((output.stdout.len(), written), (0, 0), "{:?}", self.command);
    }
}

pub fn rows(report: &Value) -> &[Value] {
    report["rows"].as_array().unwrap()
}

pub fn verdict(report: &Value) -> &str {
    report["verdict"].as_str().unwrap()
}

#[track_caller]
pub fn number(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap_or_else(|| panic!("no {column} in {row}"))
}

#[track_caller]
pub fn row<'a>(report: &'a Value, variant: &str) -> &'a Value {
    rows(report).iter().find(|row| row["variant"] == variant).unwrap_or_else(|| panic!("no {variant} in {report}"))
}
