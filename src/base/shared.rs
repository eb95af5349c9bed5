//! Structs that Rust and WGSL share, written once.

/// A struct that shaders get a declaration of.
pub(crate) trait Shared: bytemuck::Pod {
    const NAME: &str;
    /// The name, the Rust type and the offset of each field.
    const FIELDS: &[(&str, &str, usize)];
}

/// A `u32` that is atomic in all shaders.
pub(crate) type Atomic = u32;
/// A `u32` that is atomic only in the shaders that count with it. Each shader says which with an `alias`.
pub(crate) type Counter = u32;

/// Declares a plain `repr(C)` struct and implements [`Shared`] for it.
macro_rules! shared_struct {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::base::shared::Shared for $name {
            const NAME: &str = stringify!($name);
            const FIELDS: &[(&str, &str, usize)] =
                &[$((stringify!($field), stringify!($type), std::mem::offset_of!($name, $field))),*];
        }
    };
}
pub(crate) use shared_struct;
