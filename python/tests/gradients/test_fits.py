"""All four operations together: compiled, on awkward meshes, with bad arguments, and in the examples."""

import importlib
import math
from pathlib import Path

import pytest
import torch
from meshes import CONTEXT, SIZE, assert_gradients_are_differences, numbers, step, strip, with_gradients

import tilerast.torch as dr

pytestmark = pytest.mark.usefixtures("torch_device")


def test_the_gradients_of_a_whole_step():
    pos, tri = strip()
    inputs = pos, numbers(1, 10, 2), numbers(2, 1, 16, 16, 3)
    assert_gradients_are_differences(lambda pos, uv, tex: step(pos, tri, uv, tex), *inputs)


def awkward_mesh(seed):
    """With collapsed triangles, vertices behind the eye and at it, and coordinates that are not finite."""
    pos, tri = strip(seed, triangles=60, dtype=torch.float32)
    awkward = torch.tensor([math.nan, math.inf, -math.inf, 0, 0, -1, -0.01, 1e-30, 1e-10, 1e15, 1e28])
    choice = (numbers(seed, *pos.shape) * 150).long()
    pos = torch.where(choice < len(awkward), awkward[choice % len(awkward)], pos)
    pos[:, 0], pos[:, 21], pos[:, 31], tri[40], tri[45, 1] = math.nan, pos[:, 20], 0, 7, 45
    return pos, tri, numbers(1, 62, 2).float(), numbers(2, 1, 16, 16, 3).float()


@pytest.mark.parametrize("seed", range(8))
def test_awkward_meshes_give_finite_images_and_gradients(seed):
    results = with_gradients(step, *awkward_mesh(seed))
    assert all(each.isfinite().all() and each.any() and each.is_contiguous() for each in results)


@pytest.mark.parametrize(("views", "vertices", "triangles"), [(2, 0, 0), (2, 10, 0), (0, 10, 8), (2, 10, 8)])
def test_an_empty_mesh_batch_or_view_gives_the_background_and_gradients_of_zero(views, vertices, triangles):
    pos, tri = strip(dtype=torch.float32)
    beside = pos[:views, :vertices] + torch.tensor([99, 0, 0, 0])
    image, by_pos, by_uv, _ = with_gradients(
        step, beside, tri[:triangles], torch.rand(vertices, 2), torch.ones(1, 4, 4, 3)
    )
    assert image.shape == (views, *SIZE, 3) and (image == 1).all() and not by_pos.any() and not by_uv.any()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_compiled_code_is_one_graph_that_gives_the_same(torch_device):
    cube = numbers(3, 1, 6, 4, 4, 3).float()

    def both(pos, tri, uv, tex, cube):
        with dr.DepthPeeler(CONTEXT, pos, tri, SIZE) as peeler:
            peeler.rasterize_next_layer()
            rast, rast_db = peeler.rasterize_next_layer()
        directions, slopes = dr.interpolate(torch.cat([uv - 0.5, uv[:, :1] - 0.3], 1), rast, tri, rast_db, "all")
        return step(pos, tri, uv, tex) + dr.texture(cube, directions, slopes, boundary_mode="cube")

    # Inductor takes minutes on a CPU, and what is ours ends where it begins.
    compiled = torch.compile(both, fullgraph=True, backend="inductor" if torch_device == "cuda" else "aot_eager")
    # Seed 0 has a vertex on the line between two centres, where Inductor's rounding picks another edge.
    for seed in range(1 if torch_device == "cuda" else 0, 4):
        inputs = *awkward_mesh(seed), cube
        inputs[1][50 + seed] = torch.tensor([3, 17, 29])
        for found, expected in zip(with_gradients(compiled, *inputs), with_gradients(both, *inputs)):
            assert (found - expected).norm() <= 1e-3 * expected.norm()


def test_bad_arguments_are_named():
    pos, tri = strip(dtype=torch.float32)
    (rast, rast_db), tex, uv = dr.rasterize(CONTEXT, pos, tri, SIZE), torch.rand(1, 6, 4, 3), torch.rand(2, 3, 3, 2)
    bias, edges = uv[..., 0], dr.antialias_construct_topology_hash(tri[1:])
    for error, words, call in [
        (TypeError, "glctx must be", lambda: dr.rasterize(pos, pos, tri, SIZE)),
        (TypeError, "pos must be a tensor", lambda: dr.rasterize(CONTEXT, pos.tolist(), tri, SIZE)),
        (TypeError, "tri must hold integers", lambda: dr.rasterize(CONTEXT, pos, tri.float(), SIZE)),
        (TypeError, "resolution must be", lambda: dr.rasterize(CONTEXT, pos, tri, 64)),
        (ValueError, r"pos has the shape \(2, 10, 3\)", lambda: dr.rasterize(CONTEXT, pos[..., :3], tri, SIZE)),
        (ValueError, "needs ranges", lambda: dr.rasterize(CONTEXT, pos[0], tri, SIZE)),
        (ValueError, r"ranges\[1\] is 9 triangles", lambda: dr.rasterize(CONTEXT, pos[0], tri, SIZE, [[0, 1], [0, 9]])),
        (ValueError, "from 1 to 16384", lambda: dr.rasterize(CONTEXT, pos, tri, (16385, 1))),
        (ValueError, "from 1 to 16384", lambda: dr.rasterize(CONTEXT, pos, tri, (0, 4))),
        (ValueError, "from 1 to 16384", lambda: dr.rasterize(CONTEXT, pos, tri, (4.5, 4))),
        (ValueError, "tri has the index -1", lambda: dr.rasterize(CONTEXT, pos, tri - 1, SIZE)),
        (ValueError, "tri has the index 4294967296", lambda: dr.rasterize(CONTEXT, pos, tri.long() + 2**32, SIZE)),
        (ValueError, "tri has the index 10, out of range", lambda: dr.rasterize(CONTEXT, pos, tri + 1, SIZE)),
        (ValueError, "tri is on meta", lambda: dr.rasterize(CONTEXT, pos, tri.to("meta"), SIZE)),
        (ValueError, "the 9 vertices of attr", lambda: dr.interpolate(pos[:, 1:], rast, tri)),
        (ValueError, "tri has only 2", lambda: dr.interpolate(pos, rast, tri[:2])),
        (ValueError, "attr has the shape", lambda: dr.interpolate(pos.repeat(2, 1, 1), rast, tri)),
        (ValueError, "needs rast_db", lambda: dr.interpolate(pos, rast, tri, diff_attrs="all")),
        (ValueError, "attr has 4 attributes", lambda: dr.interpolate(pos, rast, tri, rast_db, [4])),
        (ValueError, "filter_mode is 'cubic'", lambda: dr.texture(tex, uv, filter_mode="cubic")),
        (ValueError, "needs uv_da or", lambda: dr.texture(tex, uv, filter_mode="linear-mipmap-linear")),
        (ValueError, "3×2 and cannot be halved.*max_mip_level=1", lambda: dr.texture(tex, uv, None, bias)),
        (ValueError, r"mip\[0\] has the shape", lambda: dr.texture(tex, uv, None, bias, [tex])),
        (ValueError, "tex has the shape", lambda: dr.texture(tex, uv, boundary_mode="cube")),
        (ValueError, "must have texels", lambda: dr.texture(tex[:, :0], uv)),
        (ValueError, "a batch of 3", lambda: dr.texture(tex.repeat(3, 1, 1, 1), uv)),
        (ValueError, "color has the shape", lambda: dr.antialias(uv, rast, pos, tri)),
        (ValueError, "the 9 vertices of pos", lambda: dr.antialias(rast, rast, pos[:, 1:], tri)),
        (ValueError, "topology_hash must be", lambda: dr.antialias(rast, rast, pos, tri, edges)),
    ]:
        with pytest.raises(error, match=words):
            call()


@pytest.mark.parametrize(
    ("name", "is_good"),
    [
        ("fit_pose", lambda degrees: degrees < 1),
        ("fit_shape", lambda overlap: overlap > 0.97),
        ("fit_texture", lambda decibels: decibels > 45),
        ("bake_colors", lambda levels: levels < 0.5),
    ],
)
def test_the_examples_converge(name, is_good, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples/gradients")
    assert is_good(importlib.import_module(name).main(tmp_path / "a.png"))
