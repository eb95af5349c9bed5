//! Recording and submitting work, and the rings of mapped buffers that uploads go through.

use std::collections::VecDeque;
use std::ops::Range;

use wgpu::util::StagingBelt;
use wgpu::{Buffer, BufferSize, BufferUsages, WriteOnly};

use super::device::Gpu;
use super::tuning::{STAGING_BYTES, STAGING_IN_FLIGHT};
use crate::base::sync::share_out;
use crate::error::Result;

/// Writes up to this size have a ring of their own, so that small jobs never pay for the big one.
const SMALL_BYTES: u64 = 1 << 20;
/// A thread copies about this much at a time.
pub(crate) const COPY_BYTES: usize = 256 << 10;

pub(crate) struct Commands {
    encoder: Option<wgpu::CommandEncoder>,
    small: StagingBelt,
    bulk: StagingBelt,
    chunk_bytes: u64,
    /// How much the open encoder has staged.
    staged_bytes: u64,
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl Commands {
    pub fn new(gpu: &Gpu) -> Self {
        Self::with_chunks_of(gpu, STAGING_BYTES)
    }

    pub fn with_chunks_of(gpu: &Gpu, chunk_bytes: u64) -> Self {
        Self {
            encoder: None,
            small: StagingBelt::new(gpu.device.clone(), SMALL_BYTES),
            bulk: StagingBelt::new(gpu.device.clone(), chunk_bytes),
            chunk_bytes,
            staged_bytes: 0,
            in_flight: VecDeque::new(),
        }
    }

    pub fn encoder(&mut self, gpu: &Gpu) -> &mut wgpu::CommandEncoder {
        self.encoder.get_or_insert_with(|| gpu.device.create_command_encoder(&Default::default()))
    }

    /// Lets `fill` make and fill buffers, and submits that, so that later work on any thread finds them ready.
    pub fn upload<T>(&mut self, gpu: &Gpu, fill: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        gpu.guarded(|| {
            let filled = fill(self);
            self.submit(gpu)?;
            filled
        })
    }

    /// A new buffer for shaders to read, which holds `pieces` end to end.
    pub fn filled(&mut self, gpu: &Gpu, what: &str, pieces: &[&[u8]]) -> Result<Buffer> {
        let bytes = gpu.within_limit(what, pieces)?;
        // A lack of memory must be an error at once, before anything is written to the buffer.
        let buffer =
            gpu.guarded(|| Ok(gpu.buffer(what, bytes.max(4), BufferUsages::STORAGE | BufferUsages::COPY_DST)))?;
        self.write(gpu, &buffer, 0, pieces.iter().copied())?;
        Ok(buffer)
    }

    /// Copies `pieces` end to end into `target` from `offset` on, after the commands so far. Their lengths are
    /// multiples of four. All threads fill the staging buffers, while earlier ones are on their way.
    pub fn write<'a>(
        &mut self,
        gpu: &Gpu,
        target: &Buffer,
        mut offset: u64,
        pieces: impl IntoIterator<Item = &'a [u8]>,
    ) -> Result<()> {
        let mut pieces = pieces.into_iter().flat_map(|piece| piece.chunks(COPY_BYTES)).peekable();
        while pieces.peek().is_some() {
            let (mut load, mut bytes) = (Vec::new(), 0);
            while let Some(piece) = pieces.next_if(|piece| bytes + piece.len() as u64 <= self.chunk_bytes) {
                bytes += piece.len() as u64;
                load.push(piece);
            }
            self.fill(gpu, target, offset, bytes, |staging| copy_pieces(&load, staging))?;
            offset += bytes;
        }
        Ok(())
    }

    /// Lets `fill` write `bytes` of mapped memory, at most a chunk, that then go to `target`.
    pub fn fill(
        &mut self,
        gpu: &Gpu,
        target: &Buffer,
        offset: u64,
        bytes: u64,
        fill: impl FnOnce(WriteOnly<[u8]>),
    ) -> Result<()> {
        if self.staged_bytes + bytes > self.chunk_bytes {
            self.submit_throttled(gpu)?;
        }
        self.staged_bytes += bytes;
        let whole = |staging: WriteOnly<[u8]>| {
            fill(staging);
            std::iter::once(0..bytes)
        };
        self.fill_in_parts(gpu, target, offset, bytes, whole).map(drop)
    }

    /// Lets `fill` write to `room` bytes of mapped memory, and copies the parts that it names end to end into `target`
    /// from `offset` on. Returns their total size.
    pub fn fill_in_parts<Parts: IntoIterator<Item = Range<u64>>>(
        &mut self,
        gpu: &Gpu,
        target: &Buffer,
        offset: u64,
        room: u64,
        fill: impl FnOnce(WriteOnly<[u8]>) -> Parts,
    ) -> Result<u64> {
        let (Some(size), Some(alignment)) = (BufferSize::new(room), BufferSize::new(wgpu::MAP_ALIGNMENT)) else {
            return Ok(0);
        };
        let encoder = self.encoder.get_or_insert_with(|| gpu.device.create_command_encoder(&Default::default()));
        let staging = if room <= SMALL_BYTES { &mut self.small } else { &mut self.bulk }.allocate(size, alignment);
        let parts = fill(staging.get_mapped_range_mut().map_err(|error| gpu.failure(error))?.slice(..));
        Ok(parts.into_iter().fold(0, |copied, part| {
            let bytes = part.end - part.start;
            let from = staging.offset() + part.start;
            encoder.copy_buffer_to_buffer(staging.buffer(), from, target, offset + copied, bytes);
            copied + bytes
        }))
    }

    pub fn submit(&mut self, gpu: &Gpu) -> Result<wgpu::SubmissionIndex> {
        self.small.finish();
        self.bulk.finish();
        let submission = gpu.submit(self.encoder.take());
        self.small.recall();
        self.bulk.recall();
        self.staged_bytes = 0;
        submission
    }

    /// Submits, and waits only as far as is needed to keep the ring from growing.
    pub fn submit_throttled(&mut self, gpu: &Gpu) -> Result<()> {
        let submission = self.submit(gpu)?;
        self.in_flight.push_back(submission);
        match self.in_flight.len() >= STAGING_IN_FLIGHT {
            true => self.in_flight.pop_front().map_or(Ok(()), |oldest| gpu.wait(oldest)),
            false => Ok(()),
        }
    }
}

pub(crate) fn copy_pieces(pieces: &[&[u8]], mut staging: WriteOnly<[u8]>) {
    let is_small = staging.len() <= COPY_BYTES;
    let pairs = pieces.iter().filter_map(|&piece| Some((staging.split_off(..piece.len())?, piece)));
    if is_small {
        pairs.for_each(|(mut to, from)| to.copy_from_slice(from));
    } else {
        share_out(pairs, |(mut to, from)| to.copy_from_slice(from));
    }
}
