"""Cameras, one by one and in batches."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arrays, _native
from ._arrays import Array, ArrayLike
from ._notices import warn

AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
LARGEST_SIDE = 16384
LENSES_OF_ONE_COEFFICIENT = ("fov", "division")
Vector = tuple[float, ...]


class Camera(_arrays.Frozen):
    """Where a scene is seen from, and at what size. What is not given is fitted to the scene.

    A leading axis of N on `K`, `pose` or `distortion` makes a batch of N cameras.

    Args:
        size: The width and the height in pixels. The default is (1920, 1080).
        K: OpenCV's 3x3 camera matrix: the centre of the top left pixel is (0, 0). With nothing that places it, such a
            camera is at the origin and looks along +z.
        pose: OpenCV's world-to-camera matrix (x right, y down, z forward), 4x4 or 3x4.
        distortion: The lens's coefficients in OpenCV's order, as a list, a row or a column: k1, k2, p1, p2, and
            optionally k3, then k4 to k6, then s1 to s4. A fisheye has k1 to k4.
        lens: The camera model: "opencv" (the default), "fisheye", "equirect", "equal-area", "polynomial",
            "thin-prism-fisheye", "fisheye624", "fov", "division", "eucm" or "f-theta".
        eye, target, up: In place of `pose`: where the camera is, what it looks at, and which way is up. `up` may also
            be an axis, such as "z" or "-y".
        fov: In place of `K`: the vertical field of view in degrees. The default is 40, 180 for a fisheye, and all
            around for a panorama.
        ortho: In place of `K`: an orthographic view of this height, in world units.
        near, far: Cut away what is nearer or farther: along the view axis, or from the eye for a model that can see
            behind itself.
    """

    # What a camera has that was pickled without them.
    lens: str | None = None
    distortion: Array | None = None

    def __init__(
        self,
        size: Sequence[int] | None = None,
        *,
        K: ArrayLike = None,
        pose: ArrayLike = None,
        distortion: ArrayLike = None,
        lens: str | None = None,
        eye: ArrayLike = None,
        target: ArrayLike = None,
        up: ArrayLike = None,
        fov: float | None = None,
        ortho: float | None = None,
        near: float | None = None,
        far: float | None = None,
    ):
        if (K is not None) + (fov is not None) + (ortho is not None) > 1:
            raise ValueError("give only one of K, fov and ortho")
        is_aimed = eye is not None or target is not None or up is not None
        if pose is not None and is_aimed:
            raise ValueError("give either pose, or eye, target and up")
        if K is not None and pose is None and not is_aimed:
            pose = np.eye(4)
        self.size = None if size is None else frame_size(size)
        self.K = None if K is None else _arrays.finite(K, "K", (3, 3), ("N", 3, 3))
        self.pose = None if pose is None else _arrays.transforms(pose, "pose", (), ("N",))
        if not isinstance(lens, str | None):
            raise TypeError(f"lens must be the name of a model, such as 'fisheye', and not {lens!r}")
        self.lens = None if lens is None else lens.lower()
        self.distortion = None if distortion is None else _coefficients(distortion, self.lens)
        self.eye, self.target, self.up = _vector(eye, "eye"), _vector(target, "target"), _vector(_axis(up), "up")
        self.fov, self.ortho = _number(fov, "fov"), _number(ortho, "ortho")
        self.near, self.far = _number(near, "near"), _number(far, "far")
        broadcast(self._lengths())
        _native.Cameras.check(self)

    def project(self, points: ArrayLike) -> Array:
        """float64 (..., 2): the column and the row at which points of the world (..., 3) appear, through the lens.

        The centre of the top left pixel is (0, 0). They may lie outside the frame, and are NaN behind a pinhole, beyond
        the lens's reach, and where `near` or `far` cuts the point away.
        """
        array = _arrays.numbers(points, "points")
        _arrays.check_shape(array.shape, "points", (*array.shape[:-1], 3))
        rows = np.require(array.reshape(-1, 3), np.float64, ["C", "A"])
        return _native.Cameras.project(self, rows).reshape(*array.shape[:-1], 2)

    def unproject(self, distance: ArrayLike) -> Array:
        """float64 (h, w, 3): the point of the world in each pixel of a `distance` image, and NaN where that is 0."""
        width, height = _native.Cameras.size_of(self)
        image = np.require(_arrays.shaped(distance, "distance", (height, width)), np.float32, ["C", "A"])
        return _native.Cameras.unproject(self, image).reshape(height, width, 3)

    @property
    def _matrices(self) -> Array | None:
        return None if self.K is None else self.K.reshape(-1, 3, 3)

    @property
    def _poses(self) -> Array | None:
        return None if self.pose is None else self.pose.reshape(-1, 4, 4)

    @property
    def _distortions(self) -> Array | None:
        return None if self.distortion is None else np.atleast_2d(self.distortion)

    def _lengths(self) -> dict[str, int]:
        """The length of each argument that has a leading axis."""
        named = [("K", self.K, 2), ("pose", self.pose, 2), ("distortion", self.distortion, 1)]
        return {name: len(array) for name, array, axes in named if array is not None and array.ndim > axes}

    def __repr__(self) -> str:
        def shown(name: str, value: Any) -> str:
            if not isinstance(value, np.ndarray):
                return repr(value)
            if name == "distortion":
                return f"<{len(value)} rows>" if value.ndim == 2 else repr(value.tolist())
            return f"<{len(value)} matrices>" if value.ndim == 3 else repr(value.round(6).tolist())

        given = [f"{name}={shown(name, value)}" for name, value in vars(self).items() if value is not None]
        return f"Camera({', '.join(given)})"


def frame_size(size: Any) -> tuple[int, int]:
    sides = [max(min(side, 1e9), -1e9) for side in _arrays.shaped(size, "size", (2,)).tolist()]
    if not all(float(side).is_integer() for side in sides):
        raise ValueError(f"size is {size!r}, and must be a whole number of pixels wide and high")
    width, height = (_arrays.whole(int(side), "a side of size", 1, LARGEST_SIDE) for side in sides)
    return width, height


def _coefficients(given: ArrayLike, lens: str | None) -> Array:
    """(n,) or, for a batch, (N, n). OpenCV gives the coefficients of one camera as a row or as a column."""
    array = _arrays.finite(given, "distortion", ("n",), ("N", "n"), ("N", 1, "n"), ("N", "n", 1), ())
    if array.ndim == 3:
        return array.reshape(len(array), array.shape[1] * array.shape[2])
    is_column = array.ndim == 2 and array.shape[1] == 1 and lens not in LENSES_OF_ONE_COEFFICIENT
    return array.reshape(-1) if array.ndim < 2 or len(array) == 1 or is_column else array


def _axis(up: Any) -> Any:
    if not isinstance(up, str):
        return up
    if up.lstrip("+-").lower() not in AXES:
        raise ValueError(f"up is {up!r}, and must be three numbers or an axis such as 'z' or '-y'")
    return np.multiply(AXES[up.lstrip("+-").lower()], -1 if up.startswith("-") else 1) + 0.0


def _vector(given: ArrayLike, name: str) -> Vector | None:
    return None if given is None else tuple(_arrays.finite(given, name, (3,)).tolist())


def _number(given: object, name: str) -> float | None:
    return None if given is None else _arrays.number(given, name)


def broadcast(lengths: dict[str, int]) -> int | None:
    """The number of views that arguments of these lengths make, or None if none of them makes a batch."""
    counts = set(lengths.values()) - {1}
    if len(counts) > 1:
        listed = ", ".join(f"{length} in {name}" for name, length in lengths.items())
        raise ValueError(f"the leading axes of a batch must agree or be 1, but there are {listed}")
    return counts.pop() if counts else (1 if lengths else None)


def described(descriptions: Sequence[_native.Description], is_batch: bool) -> Camera:
    """The camera, or the batch of cameras, that the library describes."""
    size, matrix, _, is_orthographic, (near, far), (model, _) = descriptions[0]
    matrices, poses = (np.array([description[part] for description in descriptions]) for part in (1, 2))
    zoom = {"ortho": size[1] / matrix[1][1]} if is_orthographic else {"K": matrices if is_batch else matrices[0]}
    # The library leaves out the zeros at the end.
    rows = [coefficients for *_, (_, coefficients) in descriptions]
    longest = max(map(len, rows))
    rows = [row + [0.0] * (longest - len(row)) for row in rows]
    distortion = (rows[0] if all(row == rows[0] for row in rows) else rows) or None
    lens = None if model == "opencv" and distortion is None else model
    pose = poses if is_batch else poses[0]
    return Camera(size, pose=pose, lens=lens, distortion=distortion, near=near, far=far, **zoom)


def check_depth(cameras: _native.Cameras, outputs: Sequence[str]) -> None:
    """Warns if depth is asked for where it does not say how far things are."""
    if "depth" in outputs and cameras.see_behind():
        cause = "the lens sees 90° or more from its axis, where depth is zero or negative"
        warn([f"{cause}; the output 'distance' is measured along each pixel's ray"])


def read_cameras(
    path: str | os.PathLike[str], *, size: Sequence[int] | None = None, ignore_distortion: bool = False
) -> dict[str, Camera]:
    """The cameras of a NeRF `transforms.json` or a COLMAP model, by the names of their images without extension.

    Args:
        path: The file, or the folder that it is in.
        size: Gives every camera this size, and scales its intrinsics so that it sees what it saw before.
        ignore_distortion: Takes a camera with lens distortion as a pinhole, for images that have been undistorted.
    """
    cameras, warnings = _native.read_cameras(
        os.fspath(path), None if size is None else frame_size(size), bool(ignore_distortion)
    )
    warn(warnings)
    return {name: described([description], is_batch=False) for name, description in cameras}
