"""Arrays in CUDA's memory hold the bits of those on the host. These need PyTorch, CuPy and an NVIDIA card with Vulkan.

Warnings are errors, so a frame that passes through the host unasked fails its test.
"""

import gc
import importlib
import os

import numpy as np
import pytest
from conftest import CAMERA, OUTPUTS, POSE, SCENES, K, assert_same_bits, run_python, scattered, soup, turns

import tilerast as tr

VERTICES, FACES = soup(triangles=5000)
MESH = tr.Mesh(VERTICES, FACES, uv=VERTICES[:, :2], texture=np.eye(4))
BIG_CAMERA = tr.Camera((1220, 940), K=K * [[20], [20], [1]], pose=POSE)


@pytest.fixture
def torch():
    return importlib.import_module("torch")


def on_host(frame, torch):
    return {name: torch.from_dlpack(getattr(frame, name)).cpu().numpy() for name in frame.outputs}


@pytest.mark.parametrize("look", [{}, {"background": "transparent"}])
def test_every_output_of_a_batch(torch, look):
    renderer, shapes = tr.Renderer([MESH, tr.Mesh(*soup(1))]), np.stack([soup(seed, 5000)[0] for seed in range(70)])
    poses = turns(140).reshape(70, 2, 4, 4)
    vertices = {0: torch.tensor(shapes, device="cuda", requires_grad=True), 1: soup(2)[0]}
    frame = renderer.render(CAMERA, OUTPUTS, poses=torch.tensor(poses).cuda(), vertices=vertices, device="cuda", **look)
    expected = renderer.render(CAMERA, OUTPUTS, poses=poses, vertices={0: shapes, 1: soup(2)[0]}, **look)
    assert_same_bits(expected, on_host(frame, torch))
    assert_same_bits(expected, {name: getattr(frame, name).numpy() for name in OUTPUTS})
    on_cpu = tr.render(
        [MESH, tr.Mesh(*soup(1))], CAMERA, OUTPUTS, poses=poses, vertices=vertices, backend="cpu", **look
    )
    assert_same_bits(on_cpu, on_host(frame, torch))


def test_any_strides_and_a_file_that_splits_its_vertices(torch):
    cupy = importlib.import_module("cupy")
    renderer = tr.Renderer(MESH)
    expected, tensor = renderer.render(CAMERA, vertices=-VERTICES + 0.25), torch.tensor(-VERTICES + 0.25).cuda()
    for given in (
        tensor.T.contiguous().T,
        torch.cat([tensor, tensor], dim=1)[:, 3:],
        tensor.expand(1, -1, -1),
        cupy.asarray((-VERTICES + 0.25)[::-1, ::-1].copy())[::-1, ::-1],
    ):
        frame = renderer.render(CAMERA, vertices=given, device="cuda")
        assert np.array_equal(cupy.asnumpy(cupy.from_dlpack(frame.depth)).reshape(47, 61), expected.depth)
        assert np.array_equal(cupy.asnumpy(cupy.asarray(frame.ids)).reshape(47, 61), expected.ids)

    text = (SCENES / "models/turbine.obj").read_text().splitlines()
    moved = np.float32([line.split()[1:4] for line in text if line.startswith("v ")]) * 1.1
    renderer, camera = tr.Renderer(SCENES / "models/turbine.obj"), tr.Camera((300, 300))
    frame = renderer.render(camera, OUTPUTS, vertices=torch.tensor(moved).cuda(), device="cuda")
    assert_same_bits(renderer.render(camera, OUTPUTS, vertices=moved), on_host(frame, torch))


def test_arrays_that_are_big_enough_for_the_copy_kernel(torch):
    """Neither the vertices nor the images fill a whole number of its vectors."""
    random, camera = np.random.default_rng(0), tr.Camera((701, 503), K=K * [[11], [11], [1]], pose=POSE)
    vertices = np.float32(random.uniform(-1, 1, (33_335, 1, 3)) + random.normal(0, 0.01, (33_335, 3, 3))).reshape(-1, 3)
    renderer = tr.Renderer(tr.Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3)))
    frame = renderer.render(camera, OUTPUTS, vertices=torch.tensor(-vertices).cuda(), device="cuda")
    assert_same_bits(renderer.render(camera, OUTPUTS, vertices=-vertices), on_host(frame, torch))


def test_the_views_of_a_batch_may_be_interleaved(torch):
    renderer, shapes = tr.Renderer(MESH), np.stack([soup(seed, 5000)[0] for seed in range(120)])
    # The spans of the views add up to more than one buffer can hold.
    interleaved = torch.tensor(shapes).cuda().permute(1, 0, 2).contiguous().permute(1, 0, 2)
    frame = renderer.render(CAMERA, vertices=interleaved, device="cuda")
    assert_same_bits(renderer.render(CAMERA, vertices=shapes), on_host(frame, torch))


def test_work_on_a_stream_that_is_not_current_comes_first(torch):
    renderer, final = tr.Renderer(MESH), torch.tensor(VERTICES).cuda()
    expected, vertices = renderer.render(CAMERA, "ids").ids, torch.zeros_like(final)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(1 << 29)
        vertices.copy_(final)
    assert np.array_equal(renderer.render(CAMERA, "ids", vertices=vertices, device="cuda").ids.numpy(), expected)


def test_work_on_another_stream_comes_first(torch):
    renderer, stream, final = tr.Renderer(MESH), torch.cuda.Stream(), torch.tensor(VERTICES).cuda()
    expected, vertices = renderer.render(CAMERA, "ids").ids, torch.zeros_like(final)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(200_000_000)
        vertices.copy_(final)
        ids = torch.from_dlpack(renderer.render(CAMERA, "ids", vertices=vertices, device="cuda").ids)
        assert np.array_equal(ids.cpu().numpy(), expected)


def test_memory_is_not_used_again_while_a_tensor_or_a_kernel_has_it(torch):
    renderer, stream = tr.Renderer(MESH), torch.cuda.Stream()
    expected = renderer.render(BIG_CAMERA, "ids").ids
    kept = torch.from_dlpack(renderer.render(BIG_CAMERA, "ids", device="cuda").ids)[500:]
    with torch.cuda.stream(stream):
        dropped = torch.from_dlpack(renderer.render(BIG_CAMERA, "ids", device="cuda").ids)
        torch.cuda._sleep(200_000_000)
        late_copy, address = dropped.clone(), dropped.data_ptr()
    del dropped
    later = [torch.from_dlpack(renderer.render(BIG_CAMERA, "ids", poses=pose, device="cuda").ids) for pose in turns(3)]
    assert later[0].data_ptr() == address
    del renderer, later
    tr._engine._opened.cache_clear()
    gc.collect()
    assert np.array_equal(late_copy.cpu().numpy(), expected) and np.array_equal(kept.cpu().numpy(), expected[500:])


def test_frames_that_are_dropped_take_no_more_memory(torch):
    renderer = tr.Renderer(MESH)

    def free_after(frames):
        for _ in range(frames):
            torch.from_dlpack(renderer.render(BIG_CAMERA, device="cuda").depth).sum()
            renderer.render(BIG_CAMERA, "ids", device="cuda").ids.__dlpack__()
        return torch.cuda.mem_get_info()[0]

    assert free_after(5) - free_after(300) < 20 << 20


@pytest.mark.parametrize(
    ("options", "items", "edit"),
    [
        ({"backend": "cpu"}, [MESH], lambda tensor: tensor),
        ({"binner": "cpu"}, [MESH], lambda tensor: tensor),
        ({}, [MESH, tr.Cloud(*scattered())], lambda tensor: tensor),
        ({}, [MESH], lambda tensor: tensor.where(tensor < 0.99, np.nan)),
    ],
)
def test_what_cannot_be_shared_is_copied_and_said_once(torch, options, items, edit):
    tr._engine._opened.cache_clear()
    renderer, vertices = tr.Renderer(items, **options), edit(torch.tensor(-VERTICES).cuda())
    with pytest.warns(tr.TilerastWarning, match="copied through the host"):
        renderer.render(CAMERA, vertices={0: vertices}, device="cuda")
    frame = renderer.render(CAMERA, OUTPUTS, vertices={0: vertices}, device="cuda")
    assert_same_bits(renderer.render(CAMERA, OUTPUTS, vertices={0: vertices.cpu()}), on_host(frame, torch))


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
def test_other_types_are_converted(torch, dtype):
    vertices = torch.tensor(VERTICES).cuda().to(getattr(torch, dtype))
    expected = tr.render(tr.Mesh(vertices.double().cpu(), FACES), CAMERA, "ids")
    assert_same_bits(tr.render(tr.Mesh(vertices, torch.tensor(FACES).cuda()), CAMERA, "ids"), expected)
    with pytest.warns(tr.TilerastWarning, match="not float32"):
        assert_same_bits(expected, on_host(tr.render(MESH, CAMERA, "ids", vertices=vertices, device="cuda"), torch))


def test_jax_takes_the_arrays_and_gives_vertices():
    script = """
import jax, numpy as np, tilerast as tr
corners, camera = np.float32([[-1, -1, 4], [1, -1, 4], [0, 1, 4]]), tr.Camera((1, 1), K=np.eye(3))
frame = tr.render(tr.Mesh(corners, [[0, 1, 2]]), camera, vertices=2 * jax.numpy.asarray(corners), device="cuda")
print(jax.numpy.from_dlpack(frame.depth).item(), jax.numpy.from_dlpack(frame.color).shape)
"""
    ran = run_python(
        "-W", "error::UserWarning", "-c", script, env={**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    )
    assert ran.stdout == "8.0 (1, 1, 3)\n", ran.stderr


def test_without_vulkan_the_cpu_draws_for_cuda():
    script = """
import torch, tilerast as tr
frame = tr.render(tr.Cloud([[0, 0, 3]]), tr.Camera((1, 1), K=torch.eye(3).cuda()), device="cuda")
print(torch.from_dlpack(frame.depth))
"""
    ran = run_python("-c", script, env={**os.environ, "VK_DRIVER_FILES": "none.json"})
    assert "[[3.]], device='cuda:0'" in ran.stdout and "the CPU draws" in ran.stderr, ran.stderr


@pytest.mark.parametrize("ranges", [None, [[0, 30_000], [5, 0], [100, 7000]]])
def test_depth_layers_in_clip_space_have_the_bits_of_the_cpu(torch, ranges):
    dr, random = importlib.import_module("tilerast.torch"), np.random.default_rng(0)
    centres = random.uniform([-1, -1, -1, -0.1], [1, 1, 1, 2], (3, 30_001, 1, 4))
    pos = torch.tensor(centres + random.normal(0, 0.02, (3, 30_001, 3, 4))).float().flatten(1, 2)
    pos, tri = pos if ranges is None else pos[0], torch.arange(90_003).reshape(-1, 3)

    def layers(device):
        with dr.DepthPeeler(dr.RasterizeCudaContext(), pos.to(device), tri.to(device), (401, 503), ranges) as peeler:
            return torch.stack([image.cpu() for _ in range(3) for image in peeler.rasterize_next_layer()])

    expected = layers("cpu")
    assert (expected[4, 0, ..., 3] > 0).float().mean() > 0.1
    assert torch.equal(layers("cuda").view(torch.int32), expected.view(torch.int32))
