"""Reading textures. Every filter is a weighted sum of some texels, its *taps*."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from . import _checks, _cube, _mipmap
from ._mipmap import Mipmap
from ._pixels import Pixels, look_up

FILTERS = ("auto", "nearest", "linear", "linear-mipmap-nearest", "linear-mipmap-linear")
BOUNDARIES = ("wrap", "clamp", "zero", "cube")


def texture(
    tex: Tensor,
    uv: Tensor,
    uv_da: Tensor | None = None,
    mip_level_bias: Tensor | None = None,
    mip: Mipmap | Sequence[Tensor] | None = None,
    filter_mode: str = "auto",
    boundary_mode: str = "wrap",
    max_mip_level: int | None = None,
) -> Tensor:
    """Reads a texture at each pixel's coordinates, and gives (B, H, W, C).

    Args:
        tex: (B or 1, height, width, C), with v = 0 in row 0. A cube is (B or 1, 6, side, side, C), in OpenGL's order.
        uv: (B, H, W, 2), or for a cube directions (B, H, W, 3). A coordinate that is not finite counts as 0, and a
            direction that is zero or not finite gives zeros.
        uv_da: Their derivatives on the screen as `interpolate` gives them, (B, H, W, 4 or 6). They choose the level.
        mip_level_bias: (B, H, W), added to that level. Without `uv_da` it is the level.
        mip: What `texture_construct_mip` gives, or a list of your own levels below `tex`, which get gradients.
        filter_mode: "nearest", "linear", "linear-mipmap-nearest" or "linear-mipmap-linear". "auto" is the last of those
            with `uv_da` or `mip_level_bias`, and otherwise "linear".
        boundary_mode: "wrap", "clamp", "zero" or "cube".
        max_mip_level: The last level to make and to read.
    """
    for name, mode, modes in (("filter_mode", filter_mode, FILTERS), ("boundary_mode", boundary_mode, BOUNDARIES)):
        if mode not in modes:
            raise ValueError(f"{name} is {mode!r}, and must be one of {', '.join(modes)}")
    has_level, is_cube = uv_da is not None or mip_level_bias is not None, boundary_mode == "cube"
    if filter_mode == "auto":
        filter_mode = "linear-mipmap-linear" if has_level else "linear"
    if "mipmap" in filter_mode and not has_level:
        raise ValueError(f"filter_mode {filter_mode!r} needs uv_da or mip_level_bias")

    tex, uv = _mipmap.checked(tex, is_cube), _checks.floats("uv", uv, ("B", "H", "W", 3 if is_cube else 2))
    if len(tex) not in (1, len(uv)):
        raise ValueError(f"tex is a batch of {len(tex)}, and uv one of {len(uv)}")
    levels = _mipmap.levels_of(tex, mip, max_mip_level) if "mipmap" in filter_mode else [tex]
    if "mipmap" not in filter_mode:
        uv_da = mip_level_bias = None
    if uv_da is not None:
        uv_da = _checks.floats("uv_da", uv_da, (*uv.shape[:3], 2 * uv.shape[3]))
    if mip_level_bias is not None:
        mip_level_bias = _checks.floats("mip_level_bias", mip_level_bias, tuple(uv.shape[:3]))
    _checks.on_one_device(tex=tex, uv=uv, uv_da=uv_da, mip_level_bias=mip_level_bias, mip=levels[-1])

    sampler = Sampler(levels, filter_mode, boundary_mode)
    if is_cube:
        return sampler.read(Pixels(_cube.is_direction(uv)), uv, uv_da, mip_level_bias)
    # Where `interpolate` has found no triangle, everything is zero. All those pixels read the same, just once.
    uv = uv.nan_to_num(0, 0, 0)
    is_covered = (uv != 0).any(3) | (mip_level_bias is not None)
    if uv_da is not None:
        is_covered = is_covered | (uv_da != 0).any(3)
    return sampler.read(Pixels(is_covered), uv, uv_da, mip_level_bias, sampler.near_origin(uv))


class Sampler:
    """A texture's levels as one table of texels, and the way to filter them."""

    def __init__(self, levels: list[Tensor], filter_mode: str, boundary_mode: str):
        self.filter_mode, self.boundary_mode = filter_mode, boundary_mode
        self.height, self.width = levels[0].shape[-3:-1]
        self.image_count, self.last_level = len(levels[0]), len(levels) - 1
        tables = [level.flatten(0, -2) for level in levels]
        self.texels = torch.cat(tables) if len(tables) > 1 else tables[0]
        # Where each level begins in the table, its width and its height.
        starts = [sum(len(table) for table in tables[:number]) for number in range(len(tables))]
        layout = [[start, level.shape[-2], level.shape[-3]] for start, level in zip(starts, levels)]
        self.layout = torch.tensor(layout, device=self.texels.device)

    def read(
        self, pixels: Pixels, uv: Tensor, uv_da: Tensor | None, bias: Tensor | None, background: Tensor | None = None
    ) -> Tensor:
        images = pixels.places // (uv.shape[1] * uv.shape[2]) % self.image_count
        uv, faces = pixels.take(uv), None
        slopes = None if uv_da is None else torch.unflatten(pixels.take(uv_da), 1, (-1, 2))
        if self.boundary_mode == "cube":
            faces, uv, slopes = _cube.project(pixels.masked(uv, 1), slopes)
        level = uv.new_zeros(len(uv)) if slopes is None else _mipmap.level_of(slopes, self.height, self.width)
        if bias is not None:
            level = level + pixels.take(bias).nan_to_num()

        levels, level_weights = self.levels_at(level.clamp(0, self.last_level))
        places, weights = self.taps(images, faces, uv, levels)
        texels = pixels.masked(look_up(self.texels, pixels.spread(places, len(self.texels))))
        return pixels.put(((weights * level_weights[..., None, None])[..., None] * texels).sum((1, 2, 3)), background)

    def near_origin(self, uv: Tensor) -> Tensor:
        """What level 0 gives for a `uv` of zeros. Nearby it is linear, so three samples tell its gradient too."""
        steps = [0.25 / self.width, 0.25 / self.height]
        probes = uv.new_tensor([[0, 0], [steps[0], 0], [0, steps[1]]]).repeat(self.image_count, 1)
        images = torch.arange(len(probes), device=uv.device) // 3
        places, weights = self.taps(images, None, probes, torch.zeros_like(images)[:, None])
        samples = (weights[..., None] * look_up(self.texels, places)).sum((1, 2, 3))
        origin, beside, above = samples.reshape(self.image_count, 1, 1, 3, -1).unbind(3)
        by_u, by_v = (beside - origin).detach() / steps[0], (above - origin).detach() / steps[1]
        return origin + uv[..., :1] * by_u + uv[..., 1:] * by_v

    def levels_at(self, level: Tensor) -> tuple[Tensor, Tensor]:
        """The one or two levels that each pixel reads, and their weights."""
        if self.filter_mode != "linear-mipmap-linear":
            return level.detach().floor().long()[:, None], torch.ones_like(level)[:, None]
        levels, weights = neighbours_of(level[:, None])
        return levels.clamp(max=self.last_level), weights

    def taps(self, images: Tensor, faces: Tensor | None, uv: Tensor, levels: Tensor) -> tuple[Tensor, Tensor]:
        """The places in the table and the weights of the taps, as (pixels, levels, rows, columns)."""
        start, width, height = self.layout[levels][..., None, None].unbind(2)
        x, x_weights = self.along_axis(uv[:, 0, None, None], width[..., 0])
        y, y_weights = self.along_axis(uv[:, 1, None, None], height[..., 0])
        x, y, weights = x[..., None, :], y[..., None], x_weights[..., None, :] * y_weights[..., None]
        first = images[:, None, None, None] * width * height
        if faces is None:
            return start + first + y * width + x, weights
        places, weights = _cube.fold(faces[:, None, None, None], x, y, width, weights)
        return start + 6 * first + places, weights

    def along_axis(self, coordinate: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        """The one or two texels that a coordinate reads along one axis, and their weights."""
        # A coordinate far outside reads what one nearby does, whose texel a float can tell.
        place = side * (
            coordinate - coordinate.detach().floor() if self.boundary_mode == "wrap" else coordinate.clamp(-1, 2)
        )
        if self.filter_mode == "nearest":
            texels, weights = place.detach().floor().long(), torch.ones_like(place)
        else:
            texels, weights = neighbours_of(place - 0.5)

        if self.boundary_mode == "wrap":
            # They are at most one texel outside, and a GPU takes long over a remainder.
            return torch.where(texels < 0, side - 1, torch.where(texels < side, texels, 0)), weights
        if self.boundary_mode == "cube" and self.filter_mode != "nearest":
            return texels, weights
        inside = torch.minimum(texels.clamp(min=0), side - 1)
        return inside, weights * (texels == inside) if self.boundary_mode == "zero" else weights


def neighbours_of(place: Tensor) -> tuple[Tensor, Tensor]:
    """The whole numbers on either side of each place (..., 1), and their weights in a linear blend, as (..., 2)."""
    before, offsets = place.detach().floor(), torch.arange(2, device=place.device)
    share = place - before
    return before.long() + offsets, torch.where(offsets == 0, 1 - share, share)
