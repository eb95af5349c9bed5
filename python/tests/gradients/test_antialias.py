"""`antialias`, against the areas that shapes cover and against finite differences."""

import pytest
import torch
from meshes import CONTEXT, SIZE, assert_gradients_are_differences, numbers, strip, with_gradients

import tilerast.torch as dr

pytestmark = pytest.mark.usefixtures("torch_device")
SQUARE = [[0, 1, 2], [0, 2, 3]]


def coverage(pos, tri, size):
    rast, _ = dr.rasterize(CONTEXT, pos, tri, size)
    return dr.antialias((rast[..., 3:] > 0).to(pos.dtype), rast, pos, tri)[0, ..., 0]


def in_pixels(corners, size, z=0.0, w=1.0):
    """Positions in clip space for corners that are given in pixels."""
    xy = 2 * torch.as_tensor(corners).double() / torch.tensor(size[::-1]) - 1
    return torch.cat([xy, torch.tensor([[z, 1]]).expand(len(xy), 2)], 1)[None] * w


@pytest.mark.parametrize("edge", [3.2, 3.7])
@pytest.mark.parametrize("w", [1, 1e-6, 1e9, [[1], [2], [5], [3]]])
@pytest.mark.parametrize("is_upright", [True, False])
def test_a_straight_edge_leaves_each_pixel_what_it_covers(edge, w, is_upright):
    corners = torch.tensor([[-40, -9], [edge, -9], [edge, 19], [-40, 19]], dtype=torch.float64)
    pos = in_pixels(corners if is_upright else corners.flip(1), (6, 6), w=torch.tensor(w)).float()
    found, expected = coverage(pos, torch.tensor(SQUARE), (6, 6)), (edge - torch.arange(6)).clamp(0, 1).expand(6, 6)
    torch.testing.assert_close(found if is_upright else found.T, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("size", [(1, 6), (6, 1)])
def test_a_frame_of_one_row_or_column(size):
    corners = torch.tensor([[-40, -9], [3.25, -9], [3.25, 19], [-40, 19]])
    found = coverage(in_pixels(corners if size[0] == 1 else corners.flip(1), size), torch.tensor(SQUARE), size)
    torch.testing.assert_close(found.flatten().float(), torch.tensor([1, 1, 1, 0.25, 0, 0]))


def test_a_polygon_has_its_area_and_the_gradient_of_that():
    corners, size = torch.tensor([[8.3, 5.1], [70.2, 21.7], [55.6, 60.4], [3.9, 49.2]], dtype=torch.float64), (64, 80)
    corners.requires_grad_()
    (x, y), (next_x, next_y) = corners.T, corners.roll(-1, 0).T
    found, exact = (
        coverage(in_pixels(corners, size), torch.tensor(SQUARE), size).sum(),
        (x * next_y - y * next_x).sum() / 2,
    )
    assert abs(found - exact) < 1
    found, exact = (torch.autograd.grad(area, corners)[0] for area in (found, exact))
    assert (found - exact).norm() < 0.05 * exact.norm()


def test_only_a_border_or_a_fold_is_a_silhouette():
    def changed(fourth, tri):
        pos = in_pixels([[3.3, -20], [3.3, 26], [-30, 3], [fourth, 3]], (6, 6)).float()
        rast, _ = dr.rasterize(CONTEXT, pos, torch.tensor(tri), (6, 6))
        color = numbers(0, 1, 6, 6, 1).float()
        return bool((dr.antialias(color, rast, pos, torch.tensor(tri)) != color).any())

    assert changed(40, [[0, 1, 2]]) and changed(-20, [[0, 1, 2], [1, 0, 3]]) and changed(40, [[0, 1, 2], [0, 1, 1]])
    assert not changed(40, [[0, 1, 2], [1, 0, 3]]) and not changed(40, [[0, 1, 1], [0, 1, 2], [0, 1, 3]])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("along", [0, 0.5])
def test_a_neighbour_without_area_is_a_silhouette(seed, along):
    """Its third vertex lies on an end of the edge, as at the pole of a sphere, or between them, as at a T-junction."""
    corners, size = torch.tensor([[2002, 1], [2030, 9], [2011, 22]]) + numbers(seed, 3, 2), (24, 2048)
    pos = in_pixels(corners, size, w=numbers(seed, 3, 1, low=1, high=3))
    pos = torch.cat([pos, pos.lerp(pos.roll(-1, 1), along)], 1).float()
    tri = torch.tensor([[0, 1, 2], [1, 0, 3], [2, 1, 4], [0, 2, 5]])
    rast, _ = dr.rasterize(CONTEXT, pos, tri[:1], size)
    torch.testing.assert_close(dr.antialias(rast[..., 3:], rast, pos, tri)[0, ..., 0], coverage(pos, tri[:1], size))


def test_the_edge_of_the_nearer_surface_counts():
    near = in_pixels([[-40, -9], [3.25, -9], [3.25, 19], [-40, 19]], (6, 6), z=-0.5)
    far = in_pixels([[2.6, -9], [50, -9], [50, 19], [2.6, 19]], (6, 6), z=0.5)
    pos, tri = torch.cat([far, near], 1), torch.cat([torch.tensor(SQUARE), torch.tensor(SQUARE) + 4])
    rast, _ = dr.rasterize(CONTEXT, pos, tri, (6, 6))
    found = dr.antialias((rast[..., 3:] > 2).double(), rast, pos, tri)[0, 2, :, 0]
    torch.testing.assert_close(found.float(), torch.tensor([1, 1, 1, 0.25, 0, 0]))


def test_an_edge_that_runs_behind_the_eye_is_blended_where_it_is():
    # A wall to the left, whose top edge is at y = w / 10 all along.
    pos = torch.tensor([[[-1, 0.3, 2.8, 3], [-1, -0.2, -2.2, -2], [-1, -90, 2.8, 3]]])
    found = coverage(pos, torch.tensor([[0, 1, 2]]), (8, 12))[:, 1]
    torch.testing.assert_close(found, (4.4 - torch.arange(8)).clamp(0, 1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("ranges", [None, [[0, 8], [2, 4]]])
def test_the_gradients(ranges):
    pos, tri = strip()
    pos, color = pos if ranges is None else pos[0], numbers(1, 2, *SIZE, 3)
    rast, edges = dr.rasterize(CONTEXT, pos, tri, SIZE, ranges)[0], dr.antialias_construct_topology_hash(tri)
    assert_gradients_are_differences(lambda color, pos: dr.antialias(color, rast, pos, tri), color, pos)

    plain = with_gradients(lambda color, pos: dr.antialias(color, rast, pos, tri), color, pos)
    boosted = with_gradients(lambda color, pos: dr.antialias(color, rast, pos, tri, edges, 3), color, pos)
    torch.testing.assert_close(boosted, (plain[0], plain[1], 3 * plain[2]))
    assert (plain[0] != color).any(3).sum() > 30
