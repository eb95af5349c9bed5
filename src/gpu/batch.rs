//! Many small views in one submit, which costs about as much as such a view does.

use std::ops::Range;

use rayon::prelude::*;

use super::canvas::{Canvas, copy_keys};
use super::device::Mapping;
use super::kernel::Kind;
use super::layout::{Job, Status};
use super::pages::Resident;
use super::resident::Pass;
use super::shot::Shot;
use super::window::windows;
use super::workspace::Store;
use crate::error::Result;
use crate::prepare::catalog::Catalog;
use crate::raster::setup::View;
use crate::resolve::Keys;

/// Views that are being drawn in one submit.
pub(crate) struct Batch {
    mapping: Mapping,
    views: Vec<Vec<Layer>>,
}

/// One layer of one view, and where its status and its keys will be in the readback.
struct Layer {
    kind: Kind,
    job: Job,
    status: Range<usize>,
    keys: Range<usize>,
}

impl Canvas {
    /// Starts to draw `views` and to read them back, if each is a single window and one submit can take them all.
    pub fn start_batch(&mut self, catalog: &Catalog, resident: &Resident, views: &[View]) -> Result<Option<Batch>> {
        let (gpu, workspace) = (&self.workspace.gpu.clone(), &mut self.workspace);
        let shots: Vec<Shot> = views.iter().map(|view| Shot::new(catalog, view)).collect();
        let passes: Vec<Vec<Pass>> = shots.iter().map(|shot| shot.passes(gpu, resident)).collect();
        let items: usize = passes.iter().flatten().map(|pass| pass.items().len()).sum();
        let fits = (1..=gpu.submit_items as usize).contains(&items)
            && views.iter().all(|view| windows(view.viewport.window, gpu.buffer_limit).len() == 1);
        if !fits || !resident.cutouts.parts.is_empty() {
            return Ok(None);
        }
        gpu.guarded(|| {
            let bytes = passes.iter().flatten().map(|pass| size_of::<Status>() + 8 * pass.viewport.window.area());
            workspace.reserve(Store::Readback, bytes.sum::<usize>() as u64);
            let mut record = |pass: &Pass| {
                workspace.reserve_window(pass.kind, pass.viewport.window);
                Ok(Layer {
                    kind: pass.kind,
                    job: workspace.record_round(pass, pass.items(), true, false)?,
                    status: workspace.fetch(Store::Bins, size_of::<Status>()),
                    keys: workspace.fetch(Store::keys(pass.kind), 8 * pass.viewport.window.area()),
                })
            };
            let views = passes.iter().map(|passes| passes.iter().map(&mut record).collect()).collect::<Result<_>>()?;
            Ok(Some(Batch { mapping: workspace.submit()?, views }))
        })
    }

    /// Waits for a batch, and hands `each` the keys of its views, in parallel. A view that overflowed has no result,
    /// and must be drawn by itself.
    pub fn finish_batch<T: Send>(
        &mut self,
        batch: Batch,
        each: impl Fn(usize, Keys) -> T + Sync,
    ) -> Result<Vec<Option<T>>> {
        let keys_of = |bytes: &[u8], layers: &[Layer]| {
            let mut keys = Keys::default();
            for layer in layers {
                let status: Status = bytemuck::pod_read_unaligned(&bytes[layer.status.clone()]);
                status.is_complete(&layer.job).then_some(())?;
                *layer.kind.layer_of(&mut keys) = Some(copy_keys(&bytes[layer.keys.clone()]));
            }
            Some(keys)
        };
        let views = batch.views.par_iter().enumerate().with_max_len(1);
        let hand_over = |bytes: &[u8]| views.map(|(view, layers)| Some(each(view, keys_of(bytes, layers)?))).collect();
        self.workspace.gpu.read(batch.mapping, hand_over)
    }
}
