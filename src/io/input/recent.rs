//! The gzip files that were inflated last. A file is opened for each block of each pass, and is inflated only once.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::gzip::Inflated;

/// Each may hold a file descriptor.
const MOST_FILES: usize = 64;
/// The room that is taken besides that of the newest file and of those that are open.
const BYTES_DURING_A_JOB: u64 = 4 << 30;
/// Enough that a file which is first measured and then loaded is still there.
const BYTES_BETWEEN_JOBS: u64 = 256 << 20;

/// What tells a file from others, and from what it was before it was written again.
#[derive(PartialEq)]
struct Identity {
    path: PathBuf,
    length: u64,
    modified: Option<SystemTime>,
    /// The checksum and the length of the content, since a file system's clock is coarse.
    trailer: Vec<u8>,
}

type Recent = Vec<(Identity, Arc<Inflated>)>;

/// The one that was used last comes first.
static RECENT: Mutex<Recent> = Mutex::new(Vec::new());

fn recent() -> MutexGuard<'static, Recent> {
    RECENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The content of the gzip `file`, which was opened from `path`.
pub(super) fn inflated(path: &Path, metadata: &Metadata, mut file: File) -> io::Result<Arc<Inflated>> {
    const TRAILER_BYTES: u64 = 8;
    let mut trailer = Vec::new();
    file.seek(SeekFrom::Start(metadata.len().saturating_sub(TRAILER_BYTES)))?;
    (&file).take(TRAILER_BYTES).read_to_end(&mut trailer)?;
    let identity = Identity { path: path.into(), length: metadata.len(), modified: metadata.modified().ok(), trailer };
    if let Some(known) = find(&identity) {
        return Ok(known);
    }
    file.rewind()?;
    let inflated = Arc::new(Inflated::of(file)?);
    recent().insert(0, (identity, Arc::clone(&inflated)));
    trim(BYTES_DURING_A_JOB);
    Ok(inflated)
}

fn find(identity: &Identity) -> Option<Arc<Inflated>> {
    let mut recent = recent();
    let place = recent.iter().position(|(known, _)| known == identity)?;
    recent[..=place].rotate_right(1);
    Some(Arc::clone(&recent[0].1))
}

/// Drops the files that have gone unused the longest, but none that is open.
fn trim(most_bytes: u64) {
    let (mut files, mut bytes) = (0, 0);
    recent().retain(|(_, inflated)| {
        let is_open = Arc::strong_count(inflated) > 1;
        if !is_open {
            files += 1;
            bytes += inflated.length;
        }
        is_open || files < MOST_FILES && bytes <= most_bytes
    });
}

/// Held by what reads big files again and again. Dropping it gives back the room that they were inflated into.
pub(crate) struct Retention;

impl Drop for Retention {
    fn drop(&mut self) {
        trim(BYTES_BETWEEN_JOBS);
    }
}
