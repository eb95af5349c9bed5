"""Working on some of an image's pixels, as the rows of a table."""

from __future__ import annotations

import torch
from torch import Tensor

# A float32 holds every whole number up to here. Beyond, each triangle takes the next float, as its bits count them.
WHOLE_FLOATS = 1 << 24
BITS_OF_WHOLE_FLOATS = 0x4B800000


def triangle_ids(rast: Tensor) -> Tensor:
    """The index of each pixel's triangle as int64 (B, H, W), and -1 where there is none.

    Up to 2²⁴ triangles, that is `rast[..., 3] - 1`.
    """
    numbers = rast.detach()[..., 3].float().contiguous()
    beyond = numbers.view(torch.int32) - (BITS_OF_WHOLE_FLOATS - WHOLE_FLOATS)
    return torch.where(numbers > WHOLE_FLOATS, beyond, numbers.int()).long() - 1


def coordinates(places: Tensor, height: int, width: int) -> tuple[Tensor, Tensor, Tensor]:
    """The image, the column and the row of pixels that are counted through a batch."""
    return places // (height * width), places % width, places // width % height


def zero_of(tensor: Tensor) -> Tensor:
    """A zero that depends on `tensor`, so that the image of an empty mesh has gradients too."""
    return tensor.flatten()[:0].sum()


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """`table[index]`, with a gradient that adds up by atomics. That of indexing sorts, which takes far longer."""
    if table.is_cuda and table.shape[1:] == (4,) and not torch.compiler.is_compiling():
        # Eager CUDA spends a whole block of threads on each row of four floats, so they are looked up one by one.
        return look_up(table.flatten(), 4 * index[..., None] + torch.arange(4, device=index.device))
    return table.index_select(0, index.flatten()).reshape(*index.shape, *table.shape[1:])


class Pixels:
    """The pixels of a mask, each a row.

    Eager code makes a pass over memory for each operation, so it gathers just these. Compiled code fuses its passes,
    and would have to stop to learn their number, so there every pixel has a row. The spare rows are masked.
    """

    def __init__(self, mask: Tensor):
        self.shape, self._mask = mask.shape, mask.flatten()
        self._has_spare_rows = torch.compiler.is_compiling()
        if self._has_spare_rows:
            self.places = torch.arange(mask.numel(), device=mask.device)
        else:
            self.places = self._mask.nonzero().flatten()

    def take(self, image: Tensor) -> Tensor:
        """The rows of an image whose first axes are those of the mask."""
        flat = image.flatten(0, len(self.shape) - 1)
        return self.masked(flat) if self._has_spare_rows else look_up(flat, self.places)

    def put(self, rows: Tensor, background: Tensor | None = None) -> Tensor:
        """An image of `rows`. The other pixels are those of `background`, or zeros."""
        others = None if background is None else background.flatten(0, -2)
        if self._has_spare_rows:
            flat = self.masked(rows, 0 if others is None else others)
        elif others is None:
            flat = rows.new_zeros(len(self._mask), rows.shape[1]).index_copy_(0, self.places, rows)
        else:
            flat = others.index_copy(0, self.places, rows)
        return flat.reshape(*self.shape, rows.shape[1])

    def masked(self, rows: Tensor, stand_in: Tensor | int = 0) -> Tensor:
        """`rows` with `stand_in` for the spare ones. No value or gradient gets past this, not even a NaN."""
        if not self._has_spare_rows:
            return rows
        return torch.where(self._mask.reshape(-1, *[1] * (rows.ndim - 1)), rows, stand_in)

    def spread(self, index: Tensor, count: int) -> Tensor:
        """`index` into `count` entries, with the spare rows dealt out over them.

        Their gradients are zeros, but atomics that all went to one entry would have to wait for each other.
        """
        if not self._has_spare_rows:
            return index
        return self.masked(index, (self.places % count).reshape(-1, *[1] * (index.ndim - 1)))

    def vertices(self, values: Tensor, index: Tensor, image: Tensor) -> Tensor:
        """For each row, the `values` (images or 1, V, A) or (V, A) of the vertices `index` in its `image`."""
        if values.ndim == 3 and len(values) > 1:
            index = index + values.shape[1] * image[:, None]
        table = values.flatten(0, -2)
        return self.masked(look_up(table, self.spread(index.long(), len(table))))
