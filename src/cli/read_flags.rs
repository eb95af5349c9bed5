//! The options that say how point files are read.

use clap::ValueEnum;
use tilerast::ValueType;
use tilerast::io::{DecimalMark, ReadOptions};

#[derive(Clone, Copy, ValueEnum)]
enum RawType {
    U32,
    I32,
    F32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading points")]
pub struct ReadFlags {
    /// The field that points compete with [default: `value` if there is one, else `z`]
    #[arg(long, value_name = "FIELD")]
    value: Option<String>,
    /// The names of a text file's columns, such as `id,x,y,z`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// The decimal mark of a text file, where the file leaves that open
    #[arg(long, value_enum, value_name = "MARK")]
    decimal: Option<Mark>,
    /// The type of the value in a .bin file's 16-byte records
    #[arg(long, value_enum, value_name = "TYPE")]
    value_type: Option<RawType>,
}

impl ReadFlags {
    pub fn names_a_value(&self) -> bool {
        self.value.is_some()
    }

    pub fn options(&self) -> ReadOptions {
        let value_type = self.value_type.map(|raw| match raw {
            RawType::U32 => ValueType::U32,
            RawType::I32 => ValueType::I32,
            RawType::F32 => ValueType::F32,
        });
        let mark = self.decimal.map(|mark| match mark {
            Mark::Point => DecimalMark::Point,
            Mark::Comma => DecimalMark::Comma,
        });
        let options = self.value.iter().fold(ReadOptions::new(), ReadOptions::value);
        let options = self.columns.iter().fold(options, ReadOptions::columns);
        let options = mark.into_iter().fold(options, ReadOptions::decimal_mark);
        value_type.into_iter().fold(options, ReadOptions::value_type)
    }
}
