//! Putting together what threads have read.

/// The parts that threads have read, as one vector. Each is freed as soon as it is copied.
pub(in crate::io) fn join<P, T>(parts: &mut [P], field: impl Fn(&mut P) -> &mut Vec<T>) -> Vec<T> {
    let mut whole = Vec::with_capacity(parts.iter_mut().map(|part| field(part).len()).sum());
    for part in parts {
        whole.extend(std::mem::take(field(part)));
    }
    whole
}
