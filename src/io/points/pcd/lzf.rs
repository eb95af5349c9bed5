//! LZF, the compression of PCD files.

/// Expands `packed`, which must give exactly `size` bytes. The output grows with the data, whatever `size` claims.
pub(super) fn expand(mut packed: &[u8], size: usize) -> Option<Vec<u8>> {
    const LONG_MATCH: usize = 7;
    let mut bytes = Vec::new();
    while let Some(&control) = packed.split_off_first() {
        let mut next = || packed.split_off_first().map(|&byte| usize::from(byte));
        // Three bits give the length of a match, or are zero for literal bytes. Five start a distance or a length.
        let (kind, low) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if kind == 0 {
            bytes.try_reserve(low + 1).ok()?;
            bytes.extend_from_slice(packed.split_off(..low + 1)?);
        } else {
            let length = 2 + if kind == LONG_MATCH { kind + next()? } else { kind };
            let from = bytes.len().checked_sub((low << 8) + next()? + 1)?;
            bytes.try_reserve(length).ok()?;
            // A match may overlap its own output, so it is copied a byte at a time.
            (from..from + length).for_each(|index| bytes.push(bytes[index]));
        }
        if bytes.len() > size {
            return None;
        }
    }
    (bytes.len() == size).then_some(bytes)
}
