//! The header of a PLY file, which meshes and clouds share.

use std::path::Path;

use crate::error::{Error, Result};
use crate::io::{Cause, Parsed, input, text};

const MAX_HEADER_BYTES: u64 = 1 << 20;

/// What a PLY file says that it holds.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// Each without the word `comment` or `obj_info`.
    pub comments: Vec<String>,
    /// Where a binary body starts.
    pub byte_count: usize,
    /// How many lines come before a text body. Unlike `byte_count`, it holds in any text encoding.
    pub line_count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Ascii,
    Binary { big_endian: bool },
}

/// A table of the file, such as its vertices.
#[derive(Clone, Debug)]
pub(crate) struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

/// A column of an element.
#[derive(Clone, Debug)]
pub(crate) struct Property {
    pub name: String,
    /// The type of the value, or of each item of a list.
    pub scalar: Scalar,
    /// For a list, the type of its length.
    pub list_length: Option<Scalar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Header {
    /// Reads a file's header, and checks that the file is long enough for its counts: they are safe to allocate by.
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self, Cause> {
            let (_, length) = input::open(path)?;
            let start = input::read_start(path, MAX_HEADER_BYTES)?;
            let header = Self::parse(&if text::is_utf16(&start) { text::decode(start) } else { start })?;
            header.check_counts(length.saturating_sub(header.byte_count as u64))?;
            Ok(header)
        };
        read().map_err(|cause| Error::file(path, cause))
    }

    pub fn element(&self, name: &str) -> Option<&Element> {
        self.elements.iter().find(|element| element.name.eq_ignore_ascii_case(name))
    }

    /// Whether the file is a mesh and not a cloud.
    pub fn has_faces(&self) -> bool {
        ["face", "tristrips"].iter().any(|name| self.element(name).is_some_and(|element| element.count > 0))
    }

    fn parse(start: &[u8]) -> Parsed<Self> {
        // A binary body may start with any byte, so the first line's ending says where the last line stops.
        let first_ending = start.iter().position(|byte| b"\r\n".contains(byte)).map(|at| &start[at..]);
        let ending = if matches!(first_ending, Some([b'\r', b'a'..=b'z' | b'A'..=b'Z', ..])) { b'\r' } else { b'\n' };
        let (mut encoding, mut elements, mut comments, mut byte_count) = (None, Vec::new(), Vec::new(), 0);
        let mut has_signature = false;
        for (line, line_count) in start.split_inclusive(|&byte| byte == ending).zip(1..) {
            byte_count += line.len();
            let mut words = text::words(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
            let Some(keyword) = words.next() else { continue };
            let at_line = |cause| format!("line {line_count}: {cause}");
            match &keyword.to_ascii_lowercase()[..] {
                b"ply" => has_signature = true,
                _ if !has_signature => return Err("this is not a PLY file: it does not start with `ply`".into()),
                b"format" => encoding = Some(Encoding::parse(words.next().unwrap_or_default()).map_err(at_line)?),
                b"element" => elements.push(Element::parse(words).map_err(at_line)?),
                b"property" => match elements.last_mut() {
                    Some(element) => element.properties.push(Property::parse(words).map_err(at_line)?),
                    None => return Err(at_line("a property comes before any element".into())),
                },
                b"comment" | b"obj_info" => comments.push(text::to_str(words.rest()).into_owned()),
                b"end_header" => {
                    let encoding = encoding.ok_or("the header has no `format` line")?;
                    return Ok(Self { encoding, elements, comments, byte_count, line_count });
                }
                // Some exporters leave out the word `comment` before their name.
                _ if elements.is_empty() => {}
                _ => return Err(at_line(format!("{} has no place in a header", text::quote(keyword)))),
            }
        }
        Err(match has_signature {
            true => format!("the file is cut short: it has no `end_header` in its first {} bytes", start.len()),
            false => "the file is empty".into(),
        })
    }

    fn check_counts(&self, body_bytes: u64) -> Parsed<()> {
        // The last word of a text needs no space after it.
        let mut left = body_bytes + u64::from(self.encoding == Encoding::Ascii);
        for Element { name, count, properties } in &self.elements {
            let least_bytes = |property: &Property| match self.encoding {
                Encoding::Ascii => 2,
                Encoding::Binary { .. } => property.list_length.unwrap_or(property.scalar).size() as u64,
            };
            if properties.is_empty() && *count > 0 {
                return Err(format!("the element `{name}` has no properties"));
            }
            let needed = count.saturating_mul(properties.iter().map(least_bytes).sum());
            left = left.checked_sub(needed).ok_or_else(|| {
                format!(
                    "the file is cut short or its count is wrong: the header declares {count} of `{name}`, more than \
                     its {body_bytes} bytes of data can hold"
                )
            })?;
        }
        Ok(())
    }
}

impl Encoding {
    fn parse(word: &[u8]) -> Parsed<Self> {
        match &word.to_ascii_lowercase()[..] {
            b"ascii" => Ok(Self::Ascii),
            b"binary_little_endian" => Ok(Self::Binary { big_endian: false }),
            b"binary_big_endian" => Ok(Self::Binary { big_endian: true }),
            _ => Err(format!("unknown format {}", text::quote(word))),
        }
    }
}

impl Element {
    fn parse(mut words: text::Words) -> Parsed<Self> {
        let (name, count) = words.next().zip(words.next()).ok_or("an element needs a name and a count")?;
        let count = text::parse_i64(count)
            .and_then(|count| count.try_into().ok())
            .ok_or_else(|| format!("{} is not a count", text::quote(count)))?;
        Ok(Self { name: text::to_str(name).into_owned(), count, properties: Vec::new() })
    }

    /// The index of the property that has the first of these names, in any letter case.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.properties.iter().position(|found| found.name.eq_ignore_ascii_case(name)))
    }

    /// The bytes of a binary record, unless lists make that vary.
    pub fn record_size(&self) -> Option<usize> {
        self.properties.iter().map(|property| property.list_length.is_none().then(|| property.scalar.size())).sum()
    }
}

impl Property {
    fn parse(mut words: text::Words) -> Parsed<Self> {
        let mut next = || words.next().ok_or("a property needs a type and a name");
        let (list_length, scalar) = match next()? {
            list if list.eq_ignore_ascii_case(b"list") => (Some(Scalar::parse(next()?)?), Scalar::parse(next()?)?),
            scalar => (None, Scalar::parse(scalar)?),
        };
        match words.rest() {
            [] => Err("a property needs a type and a name".into()),
            name => Ok(Self { name: text::to_str(name).into_owned(), scalar, list_length }),
        }
    }
}

impl Scalar {
    fn parse(word: &[u8]) -> Parsed<Self> {
        Ok(match &word.to_ascii_lowercase()[..] {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" => Self::I64,
            b"uint64" => Self::U64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => return Err(format!("unknown property type {}", text::quote(word))),
        })
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The value at the start of `bytes`, if they are enough.
    #[inline(always)]
    pub fn read(self, bytes: &[u8], big_endian: bool) -> Option<f64> {
        macro_rules! read {
            ($type:ty) => {{
                let bytes = *bytes.first_chunk()?;
                if big_endian { <$type>::from_be_bytes(bytes) } else { <$type>::from_le_bytes(bytes) }
            }};
        }
        Some(match self {
            Self::I8 => read!(i8).into(),
            Self::U8 => read!(u8).into(),
            Self::I16 => read!(i16).into(),
            Self::U16 => read!(u16).into(),
            Self::I32 => read!(i32).into(),
            Self::U32 => read!(u32).into(),
            Self::I64 => read!(i64) as f64,
            Self::U64 => read!(u64) as f64,
            Self::F32 => read!(f32).into(),
            Self::F64 => read!(f64),
        })
    }
}
