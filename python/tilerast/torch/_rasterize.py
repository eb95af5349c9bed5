"""From vertices in clip space to each pixel's triangle and its place in that."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from . import _checks, _operators
from ._contexts import RasterizeCudaContext, RasterizeGLContext
from ._lines import Point, edges_of, seen_from
from ._pixels import Pixels, coordinates, triangle_ids, zero_of

Context = RasterizeCudaContext | RasterizeGLContext

MOST_SIDE = 16384
# A triangle whose area is less than this, against the square of its size, is seen edge-on and gets no gradient.
LEAST_AREA = 1e-8


def rasterize(
    glctx: Context, pos: Tensor, tri: Tensor, resolution: Iterable[Any], ranges: Any = None, grad_db: bool = True
) -> tuple[Tensor, Tensor]:
    """Finds the nearest triangle in each pixel. Gradients move the surface within a pixel, and never its outline.

    Args:
        glctx: Either kind of context.
        pos: x, y, z and w in OpenGL's clip space: (B, V, 4), or (V, 4) with `ranges`.
        tri: The vertex indices, (T, 3).
        resolution: The height and the width.
        ranges: For a `pos` of (V, 4), the first triangle and the number of triangles in each image, (B, 2).
        grad_db: Whether gradients flow from `rast_db` to `pos`.

    Returns:
        `rast`, (B, H, W, 4): the weights u and v of corners 0 and 1, z / w, and the triangle's index plus 1.
        `rast_db`, (B, H, W, 4): du/dX, du/dY, dv/dX and dv/dY for a step of one pixel.
        Empty pixels have zeros, and row 0 is the bottom.
    """
    views = Views(glctx, pos, tri, resolution, ranges, grad_db)
    return views.with_gradients(*views.draw(None, wants_keys=False))


class DepthPeeler:
    """Rasterizes one depth layer after another. The arguments are those of `rasterize`.

    with dr.DepthPeeler(glctx, pos, tri, resolution) as peeler:
        layers = [peeler.rasterize_next_layer() for _ in range(3)]
    """

    def __init__(
        self,
        glctx: Context,
        pos: Tensor,
        tri: Tensor,
        resolution: Iterable[Any],
        ranges: Any = None,
        grad_db: bool = True,
    ):
        self._views = Views(glctx, pos, tri, resolution, ranges, grad_db)
        self._ceilings: Tensor | None = None

    def __enter__(self) -> DepthPeeler:  # noqa: PYI034, as Python 3.10 has no Self.
        return self

    def __exit__(self, *error: object) -> None:
        self._ceilings = None

    def rasterize_next_layer(self) -> tuple[Tensor, Tensor]:
        """As `rasterize`, for the nearest surface that is strictly behind that of the layer before."""
        rast, rast_db, self._ceilings = self._views.draw(self._ceilings, wants_keys=True)
        return self._views.with_gradients(rast, rast_db)


class Views:
    """The arguments of `rasterize`, checked."""

    def __init__(self, glctx: Context, pos: Tensor, tri: Tensor, resolution: Iterable[Any], ranges: Any, grad_db: bool):
        if not isinstance(glctx, (RasterizeCudaContext, RasterizeGLContext)):
            raise TypeError(f"glctx must be a RasterizeCudaContext or a RasterizeGLContext, and is {glctx!r}")
        self.pos = _checks.floats("pos", pos, ("B", "V", 4), ("V", 4))
        self.tri = _checks.integers("tri", tri, ("T", 3))
        _checks.on_one_device(pos=pos, tri=tri)
        if pos.ndim == 2 and ranges is None:
            raise ValueError("pos is (V, 4), which needs ranges; for one image of all triangles, give pos[None]")
        self.ranges = _checks.integers("ranges", torch.as_tensor(ranges), ("B", 2)) if pos.ndim == 2 else None
        self.height, self.width = sides_of(resolution)
        self.has_db, self.grad_db = glctx.output_db, grad_db

    def draw(self, ceilings: Tensor | None, wants_keys: bool) -> list[Tensor]:
        pos = self.pos.detach().float()
        return list(_operators.draw(pos, self.tri, self.ranges, ceilings, self.height, self.width, wants_keys))

    def with_gradients(self, rast: Tensor, rast_db: Tensor) -> tuple[Tensor, Tensor]:
        """Gives what tilerast has drawn the gradients of the same formulas in PyTorch, and in float64 their values."""
        pos, is_double = self.pos, self.pos.dtype == torch.float64
        rast, rast_db = rast.to(pos.dtype), rast_db.to(pos.dtype)
        if not len(self.tri):
            rast, rast_db = rast + zero_of(pos), rast_db + zero_of(pos)
        elif is_double or (pos.requires_grad and torch.is_grad_enabled()):
            ids = triangle_ids(rast)
            pixels = Pixels(ids >= 0)
            images, x, y = coordinates(pixels.places, self.height, self.width)
            corners = pixels.vertices(pos, self.tri[pixels.take(ids)], images)
            weights, slopes = weights_of(seen_from(x, y, corners, self.height, self.width))
            slopes = slopes if self.grad_db else slopes.detach()
            if is_double:
                rast, rast_db = pixels.put(torch.cat([weights, pixels.take(rast)[:, 2:]], 1)), pixels.put(slopes)
            else:
                rast = rast + pixels.put(torch.nn.functional.pad(weights - weights.detach(), (0, 2)))
                rast_db = rast_db + pixels.put(slopes - slopes.detach())
        return rast, rast_db if self.has_db else rast_db[..., :0]


def sides_of(resolution: Iterable[Any]) -> tuple[int, int]:
    if not isinstance(resolution, Iterable):
        raise TypeError(f"resolution must be a height and a width, and is {resolution!r}")
    sides = list(resolution)
    if len(sides) != 2 or not all(int(side) == side and 1 <= side <= MOST_SIDE for side in sides):
        raise ValueError(f"resolution is {resolution!r}, and must be a height and a width from 1 to {MOST_SIDE}")
    return int(sides[0]), int(sides[1])


def weights_of(corners: list[Point]) -> tuple[Tensor, Tensor]:
    """The weights u and v of triangles that are `seen_from` pixels, and how each changes with X and with Y."""
    # At any place, each corner's weight is the value of the opposite edge's line, over the sum of all three.
    edges = edges_of(corners)
    area_along_x, area_along_y, area = (first + second + third for first, second, third in zip(*edges))
    area = torch.where(area.abs() > LEAST_AREA, area, torch.inf)
    weights, slopes = [], []
    for edge in edges[:2]:
        weight = edge.value / area
        weights.append(weight)
        slopes += [(edge.along_x - weight * area_along_x) / area, (edge.along_y - weight * area_along_y) / area]
    return torch.stack(weights, 1), torch.stack(slopes, 1)
