"""Points and lines on the screen in homogeneous coordinates (Olano and Greer 1997).

Nothing is divided by w, so all of it holds for vertices behind the eye too.

Each coordinate is a tensor of its own, with a number for each pixel. `torch.compile` fuses arithmetic on those into one
kernel, where it would store every step of the same work on a short last axis.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import torch
from torch import Tensor

LEAST_SIZE = 1e-20
# A few steps in float32 may be wrong by this share of their terms.
ROUNDING = 5e-7


class Point(NamedTuple):
    """The offset in pixels from a pixel's centre, along X and along Y and both times w, and w."""

    x: Tensor
    y: Tensor
    w: Tensor


class Line(NamedTuple):
    """A linear function that is zero on a line: how it rises along X and along Y, and its value at the pixel."""

    along_x: Tensor
    along_y: Tensor
    value: Tensor

    def is_negative_at(self, point: Point, side: int) -> Tensor:
        """Whether it is so by more than rounding could cause, in a frame whose longer `side` has so many pixels."""
        by_x, by_y, by_w = self.along_x * point.x, self.along_y * point.y, self.value * point.w
        rise_in_a_pixel = (self.along_x.abs() + self.along_y.abs()) * point.w.abs()
        rounding = ROUNDING * (by_x.abs() + by_y.abs() + by_w.abs() + side * rise_in_a_pixel)
        return by_x + by_y + by_w < -rounding


def seen_from(x: Tensor, y: Tensor, positions: Tensor, height: int, width: int) -> list[Point]:
    """The K points that each pixel has in `positions`, which are (pixels, K, 4) in clip space.

    They are scaled together to about one, which changes no point and keeps their products in range.
    """
    centre_x, centre_y = x.to(positions.dtype) + (1 - width) / 2, y.to(positions.dtype) + (1 - height) / 2
    points = []
    for position in positions.unbind(1):
        clip_x, clip_y, _, w = position.unbind(1)
        points.append(Point(clip_x * (width / 2) - centre_x * w, clip_y * (height / 2) - centre_y * w, w))
    reaches = [axis.detach().abs() for point in points for axis in (point.x, point.y)]
    size = functools.reduce(torch.maximum, reaches).clamp(min=LEAST_SIZE)
    return [Point(point.x / size, point.y / size, point.w / size) for point in points]


def line_through(start: Point, end: Point) -> Line:
    return Line(start.y * end.w - start.w * end.y, start.w * end.x - start.x * end.w, start.x * end.y - start.y * end.x)


def edges_of(corners: list[Point]) -> list[Line]:
    """The edge that faces each corner of a triangle."""
    first, second, third = corners
    return [line_through(second, third), line_through(third, first), line_through(first, second)]
