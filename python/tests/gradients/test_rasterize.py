"""`rasterize`, `DepthPeeler` and `interpolate`, against a ray for each pixel and against finite differences."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from meshes import CONTEXT, SIZE, assert_gradients_are_differences, numbers, strip, with_gradients

import tilerast.torch as dr
from tilerast.torch import _operators, _topology

pytestmark = pytest.mark.usefixtures("torch_device")


def cast(pos, tri, layer=0, shift=(0, 0)):
    """u, v, z / w and the number of each pixel's triangle in one depth layer."""
    pos, tri, (height, width) = pos.cpu().double().numpy(), tri.cpu().numpy(), SIZE
    rast = np.zeros((len(pos), height, width, 4))
    for view, y, x in np.ndindex(rast.shape[:3]):
        ray, hits = [2 * (x + 0.5 + shift[0]) / width - 1, 2 * (y + 0.5 + shift[1]) / height - 1, 1], []
        for number, corners in enumerate(pos[view, tri], 1):
            per_w = np.linalg.solve(corners[:, [0, 1, 3]].T, ray)
            if per_w.min() >= 0 and abs(per_w @ corners[:, 2]) <= 1:
                hits.append([*per_w[:2] / per_w.sum(), per_w @ corners[:, 2], number])
        rast[view, y, x] = [*sorted(hits, key=lambda hit: hit[2]), *[np.zeros(4)] * (layer + 1)][layer]
    return torch.tensor(rast)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_each_layer_is_what_a_ray_meets(dtype):
    pos, tri = strip(dtype=dtype)
    pos[1, 0] = torch.tensor([0.3, 0.2, -1.5, -0.4])
    with dr.DepthPeeler(CONTEXT, pos, tri, SIZE) as peeler:
        layers = [peeler.rasterize_next_layer() for _ in range(3)]
    assert all(map(torch.equal, layers[0], dr.rasterize(CONTEXT, pos, tri, SIZE)))
    for layer, (rast, rast_db) in enumerate(layers):
        expected = cast(pos, tri, layer)
        is_same = rast[..., 3] == expected[..., 3]
        assert rast.dtype == dtype and is_same.float().mean() > 0.99 and (rast[..., 3] > 0).sum() > 5
        slopes = [cast(pos, tri, layer, shift) - expected for shift in ((1e-7, 0), (0, 1e-7))]
        expected_db = torch.stack(slopes, -1)[..., :2, :].flatten(3) / 1e-7
        torch.testing.assert_close(rast.double()[is_same], expected[is_same], atol=2e-5, rtol=0)
        torch.testing.assert_close(rast_db.double()[is_same], expected_db[is_same], atol=1e-4, rtol=1e-3)


def test_a_surface_that_is_there_twice_is_in_one_layer():
    pos, tri = strip(triangles=1, dtype=torch.float32)
    with dr.DepthPeeler(CONTEXT, pos, torch.cat([tri, tri.flip(1), tri.roll(1, 1)]), SIZE) as peeler:
        assert [peeler.rasterize_next_layer()[0][..., 3].unique().tolist() for _ in range(2)] == [[0, 1], [0]]


def test_a_range_is_those_triangles_alone():
    pos, tri = strip(views=1, dtype=torch.float32)
    ranges = [[0, 8], [3, 2], [5, 0]]
    rast, _ = dr.rasterize(CONTEXT, pos[0], tri, SIZE, torch.tensor(ranges, dtype=torch.int32, device="cpu"))
    for image, (first, count) in zip(rast, ranges):
        alone = dr.rasterize(CONTEXT, pos, tri[first : first + count], SIZE)[0][0]
        alone[..., 3] += first * (alone[..., 3] > 0)
        assert torch.equal(image, alone)


@pytest.mark.parametrize("ranges", [None, [[0, 8], [2, 4], [0, 8]]])
def test_the_gradients_of_rasterize(ranges):
    pos, tri = strip()
    pos = pos if ranges is None else pos[0]

    def weights_and_slopes(pos, grad_db=True):
        rast, rast_db = dr.rasterize(CONTEXT, pos, tri, SIZE, ranges, grad_db)
        return torch.cat([rast[..., :2], rast_db], 3)

    assert_gradients_are_differences(weights_and_slopes, pos)
    single, double = (with_gradients(weights_and_slopes, each)[1] for each in (pos.float(), pos))
    assert (single - double).norm() < 1e-3 * double.norm()
    without_db = with_gradients(lambda pos: weights_and_slopes(pos, False), pos)[1]
    torch.testing.assert_close(
        without_db, with_gradients(lambda pos: weights_and_slopes(pos) * (torch.arange(6) < 2), pos)[1]
    )


def test_needing_a_gradient_changes_no_value_and_the_images_may_be_changed():
    pos, tri = strip(dtype=torch.float32)
    plain, tracked = dr.rasterize(CONTEXT, pos, tri, SIZE), dr.rasterize(CONTEXT, pos.requires_grad_(), tri, SIZE)
    assert all(map(torch.equal, plain, tracked))
    tracked[0].mul_(2).sum().backward()
    assert pos.grad.abs().sum() > 0


def test_interpolated_positions_lie_on_each_pixels_ray_and_move_with_it():
    pos, tri = strip()
    rast, rast_db = dr.rasterize(CONTEXT, pos, tri, SIZE)
    out, out_da = (each[rast[..., 3] > 0] for each in dr.interpolate(pos, rast, tri, rast_db, [-1, 0, 1]))
    _, y, x = (rast[..., 3] > 0).nonzero().double().T
    ray = torch.stack([(2 * x + 1) / SIZE[1] - 1, (2 * y + 1) / SIZE[0] - 1], 1)
    torch.testing.assert_close(out[:, :2] / out[:, 3:], ray)
    # x is the ray's times w, so the product rule gives its derivatives.
    steps = torch.tensor([[2 / SIZE[1], 0], [0, 2 / SIZE[0]]], dtype=torch.float64)
    expected = ray[..., None] * out_da[:, None, :2] + steps * out[:, 3, None, None]
    torch.testing.assert_close(out_da[:, 2:], expected.flatten(1))
    assert not dr.interpolate(pos, rast, tri)[0][rast[..., 3] == 0].any()
    assert dr.interpolate(pos, rast, tri)[1].shape == (2, *SIZE, 0)


@pytest.mark.parametrize("shape", [(2, 10, 3), (1, 10, 3), (10, 3)])
def test_the_gradients_of_interpolate(shape):
    pos, tri = strip()
    rast, rast_db = dr.rasterize(CONTEXT, pos, tri, SIZE)

    def interpolated(attr, weights, rast_db):
        return dr.interpolate(attr, torch.cat([weights, rast[..., 2:]], 3), tri, rast_db, [2, 0])

    assert_gradients_are_differences(interpolated, numbers(1, *shape), rast[..., :2], rast_db)


def test_any_ordinary_arguments_give_the_same_image(monkeypatch):
    pos, tri = strip(views=3, dtype=torch.float32)
    pos = pos.half().float()
    expected, transposed = dr.rasterize(CONTEXT, pos, tri, SIZE)[0], pos.mT.contiguous().mT
    for arguments in [
        (CONTEXT, transposed, tri.long(), np.array(SIZE)),
        (dr.RasterizeGLContext(mode="manual", device="cuda:0"), pos.half(), tri.T.contiguous().T, torch.tensor(SIZE)),
        (CONTEXT, pos, tri, list(SIZE), torch.zeros(7, 2)),
    ]:
        assert torch.equal(dr.rasterize(*arguments)[0], expected)
    assert torch.equal(dr.rasterize(CONTEXT, pos[:1].expand(4, -1, -1), tri, SIZE)[0][3], expected[0])
    assert dr.rasterize(dr.RasterizeGLContext(output_db=False), pos, tri, SIZE)[1].shape == (3, *SIZE, 0)

    whole, in_parts = dr.DepthPeeler(CONTEXT, pos, tri, SIZE), dr.DepthPeeler(CONTEXT, pos, tri, SIZE)
    expected = [whole.rasterize_next_layer()[0] for _ in range(2)]
    monkeypatch.setattr(_operators, "MOST_PIXELS", 2 * SIZE[0] * SIZE[1])
    assert all(torch.equal(in_parts.rasterize_next_layer()[0], layer) for layer in expected)


def test_prepared_triangles_are_reused_until_an_index_changes_in_any_way(torch_device):
    pos, tri = strip(dtype=torch.float32)
    color = numbers(1, 2, *SIZE, 1).float()

    def images(tri):
        rast, _ = dr.rasterize(CONTEXT, pos, tri, SIZE)
        return torch.cat([rast, dr.antialias(color, rast, pos, tri)], 3)

    def are_same(first, second):
        """A GPU adds up the blends of a pixel in any order."""
        tolerance = 1e-6 if torch_device == "cuda" else 0
        return torch.equal(first[..., :4], second[..., :4]) and torch.allclose(first, second, rtol=0, atol=tolerance)

    with torch.inference_mode():
        before = images(tri)
    prepared = _topology.topology_of(tri).mesh
    images(tri.flip(0))
    assert are_same(images(tri.clone()), before) and _topology.topology_of(tri).mesh is prepared

    # Only the first of these raises the tensor's version.
    for number, alias in enumerate([tri, tri.data, torch.from_dlpack(tri)]):
        alias[2 * number, 0] = 9 - number
        found = images(tri)
        _topology._forget()
        assert are_same(found, images(tri)) and not are_same(found, before)
        before = found


def test_the_triangles_that_are_kept_are_bounded(monkeypatch):
    monkeypatch.setattr(_topology, "KEPT_TRIANGLES", 100)
    for count in range(40, 50):
        dr.rasterize(CONTEXT, *strip(triangles=count), SIZE)
    assert [len(kept.tri) for kept in _topology._kept][:3] == [49, 48, 47]
    assert sum(len(kept.tri) for kept in _topology._kept[1:]) <= 100


def test_triangles_past_two_to_the_24th_stay_distinct():
    count, width = 2**24 + 3, 6
    lefts = torch.arange(width)[:, None] + torch.tensor([0.0, 1, 0.5])
    pos = torch.stack(
        [lefts * 2 / width - 1, torch.tensor([-1.0, -1, 1]).expand(width, 3), 0 * lefts, 0 * lefts + 1], 2
    )
    tri = torch.zeros(count, 3, dtype=torch.int32)
    tri[-width:] = torch.arange(3 * width).reshape(width, 3)
    rast, _ = dr.rasterize(CONTEXT, pos.reshape(1, -1, 4), tri, (1, width))
    _topology._forget()
    assert dr.triangle_ids(rast).flatten().tolist() == list(range(count - width, count))
    assert (rast[..., 3].diff() > 0).all()
    owners = torch.arange(width).repeat_interleave(3).float()[:, None]
    assert dr.interpolate(owners, rast, tri)[0].flatten().tolist() == list(range(width))


def covered(seed):
    return int(dr.rasterize(CONTEXT, *strip(seed, triangles=8 + seed % 3), SIZE)[0][..., 3].count_nonzero())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_workers_draw_too():
    with torch.device("cpu"):
        expected = [covered(seed) for seed in range(12)]
        with ThreadPoolExecutor(4) as threads, multiprocessing.get_context("fork").Pool(1) as workers:
            assert list(threads.map(covered, range(12))) == expected
            assert workers.map_async(covered, range(12)).get(60) == expected
