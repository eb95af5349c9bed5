//! How a point file is to be read.

use crate::scene::ValueType;

/// Settings for reading point clouds. The defaults suit files that name their own fields.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub(crate) value: Option<String>,
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) value_type: Option<ValueType>,
}

impl ReadOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The field that points compete with. Case, spaces and underscores need not match. The default is `value` if the
    /// file has such a field, and else `z`.
    #[must_use]
    pub fn value(mut self, field: impl Into<String>) -> Self {
        self.value = Some(field.into());
        self
    }

    /// The names of a text or NPY file's columns, from the left, in place of those in its header. They must include
    /// `x`, `y` and `z`; `_` skips a column.
    #[must_use]
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// The type of the last four bytes of each record of a `.bin` file.
    #[must_use]
    pub fn value_type(mut self, value_type: ValueType) -> Self {
        self.value_type = Some(value_type);
        self
    }
}
