"""Blending across silhouettes, which gives what is visible a gradient (Laine et al. 2020, section 3.4)."""

from __future__ import annotations

import functools
from typing import NamedTuple

import torch
from torch import Tensor

from . import _checks, _operators
from ._lines import Line, edges_of, line_through, seen_from
from ._pixels import Pixels, coordinates, look_up, triangle_ids, zero_of

# Coverage is decided on snapped vertices, so an edge may cross this far before or beyond the two centres, in pixels.
SLACK = 1 / 64
# An edge that is shorter than this, against its triangle, has no direction.
LEAST_LENGTH = 1e-6


class TopologyHash(NamedTuple):
    """What `antialias` needs to know of a mesh's edges."""

    opposites: Tensor


def antialias_construct_topology_hash(tri: Tensor) -> TopologyHash:
    """Finds each triangle's neighbours. Without this, `antialias` keeps them itself and watches `tri` for changes."""
    return TopologyHash(_operators.opposites(_checks.integers("tri", tri, ("T", 3))))


def antialias(
    color: Tensor,
    rast: Tensor,
    pos: Tensor,
    tri: Tensor,
    topology_hash: TopologyHash | None = None,
    pos_gradient_boost: float = 1.0,
) -> Tensor:
    """Blends each two neighbouring pixels by where a silhouette edge crosses between their centres.

    Triangles are neighbours only if they share vertex indices. An edge without a neighbour is a silhouette.

    Args:
        color: (B, H, W, C).
        rast: The first result of `rasterize`.
        pos: As `rasterize` had it.
        tri: Likewise.
        topology_hash: From `antialias_construct_topology_hash`, for this `tri`.
        pos_gradient_boost: A factor for the gradient of `pos`.
    """
    rast = _checks.floats("rast", rast, ("B", "H", "W", 4)).detach()
    batch, height, width, _ = rast.shape
    color = _checks.floats("color", color, (batch, height, width, "C"))
    pos = _checks.floats("pos", pos, (batch, "V", 4), (1, "V", 4), ("V", 4))
    tri = _checks.integers("tri", tri, ("T", 3))
    _checks.on_one_device(color=color, rast=rast, pos=pos, tri=tri)
    ids = triangle_ids(rast)
    _checks.indices(tri, ids, "pos", pos.shape[-2])
    if not len(tri):
        return color + zero_of(pos)
    if topology_hash is None:
        topology_hash = antialias_construct_topology_hash(tri)
    if not isinstance(topology_hash, TopologyHash) or topology_hash.opposites.shape != tri.shape:
        raise ValueError("topology_hash must be what antialias_construct_topology_hash gives for tri")

    # Finding the edges takes no gradient. Only the few pairs that have one are then worked out again.
    pairs, inner, outer = differing_pairs(ids, rast[..., 2])
    is_blended, facing = silhouette_edges(pairs, inner, outer, ids, pos.detach(), tri, topology_hash.opposites)
    blended = Pixels(pairs.masked(is_blended).bool())
    inner, outer = blended.spread(blended.take(inner), ids.numel()), blended.spread(blended.take(outer), ids.numel())
    images, x, y = coordinates(inner, height, width)
    end_corners = (blended.take(facing)[:, None] + torch.arange(1, 3, device=tri.device)) % 3
    ends = blended.vertices(pos, tri[blended.masked(ids.flatten()[inner])[:, None], end_corners], images)
    ends = ends.detach() + pos_gradient_boost * (ends - ends.detach())
    line = line_through(*seen_from(x, y, ends, height, width))
    crossing = (-line.value / rise_of(line, step_between(inner, outer, width))).clamp(0, 1)

    # The inner pixel's triangle ends at the crossing. The pixel on whose half that is takes some of the other's colour.
    is_in_outer = crossing > 0.5
    target, source = torch.where(is_in_outer, outer, inner), torch.where(is_in_outer, inner, outer)
    colors = color.flatten(0, 2)
    difference = blended.masked(look_up(colors, source) - look_up(colors, target))
    change = blended.masked(torch.where(is_in_outer, crossing - 0.5, 0.5 - crossing)[:, None] * difference)
    return colors.index_add(0, target, change.to(color.dtype)).reshape(color.shape)


def differing_pairs(ids: Tensor, depths: Tensor) -> tuple[Pixels, Tensor, Tensor]:
    """The neighbours that show different triangles. The *inner* pixel has the nearer one, the *outer* the other."""
    pad = torch.nn.functional.pad
    to_right, upwards = pad(ids[:, :, 1:] != ids[:, :, :-1], (0, 1)), pad(ids[:, 1:] != ids[:, :-1], (0, 0, 0, 1))
    pairs = Pixels(torch.stack([to_right, upwards]))
    first = pairs.places % ids.numel()
    second = first + pairs.masked(torch.where(pairs.places < ids.numel(), 1, ids.shape[2]))
    depths = torch.where(ids >= 0, depths, torch.inf).flatten()
    is_first_nearer = depths[first] < depths[second]
    return pairs, torch.where(is_first_nearer, first, second), torch.where(is_first_nearer, second, first)


def silhouette_edges(
    pairs: Pixels, inner: Tensor, outer: Tensor, ids: Tensor, pos: Tensor, tri: Tensor, opposites: Tensor
) -> tuple[Tensor, Tensor]:
    """Whether the way from each inner pixel to the outer leaves by a silhouette, and the corner that faces it."""
    _, height, width = ids.shape
    images, x, y = coordinates(inner, height, width)
    triangles = pairs.masked(ids.flatten()[inner])
    edges = edges_of(seen_from(x, y, pairs.vertices(pos, tri[triangles], images), height, width))
    # The lines are made positive inside the triangle, so the way out is the first that falls to zero.
    winding = (edges[0].value + edges[1].value + edges[2].value).sign()
    edges = [Line(edge.along_x * winding, edge.along_y * winding, edge.value * winding) for edge in edges]
    step = step_between(inner, outer, width)
    rises = [rise_of(edge, step) for edge in edges]
    crossings = [torch.where(rise < -LEAST_LENGTH, -edge.value / rise, torch.inf) for edge, rise in zip(edges, rises)]
    crossing = functools.reduce(torch.minimum, crossings)
    is_first, is_second = crossings[0] == crossing, crossings[1] == crossing
    corner = torch.where(is_first, 0, torch.where(is_second, 1, 2))
    line = Line(*[torch.where(is_first, a, torch.where(is_second, b, c)) for a, b, c in zip(*edges)])

    # A steep edge is blended along rows and a flat one along columns, so that no stretch of it counts twice.
    runs_across = rise_of(line, step).abs() >= torch.maximum(line.along_x.abs(), line.along_y.abs())
    beyond = pairs.vertices(pos, opposites[triangles, corner][:, None], images)
    surface_goes_on = line.is_negative_at(seen_from(x, y, beyond, height, width)[0], max(height, width))
    is_between = (crossing > -SLACK) & (crossing < 1 + SLACK)
    return is_between & runs_across & ~surface_goes_on, corner


def step_between(inner: Tensor, outer: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Whether the way from each inner pixel to the outer runs along Y, and whether it runs backwards."""
    return (outer - inner).abs() == width, outer < inner


def rise_of(line: Line, step: tuple[Tensor, Tensor]) -> Tensor:
    """How much the function of a line rises from the inner pixel to the outer."""
    is_along_y, is_backwards = step
    rise = torch.where(is_along_y, line.along_y, line.along_x)
    return torch.where(is_backwards, -rise, rise)
