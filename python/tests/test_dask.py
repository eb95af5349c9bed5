"""Jobs that are split among tiles, partitions and processes give the cells of one that is not."""

import os
import shutil
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import rasterio
from conftest import SCENES, assert_same_bits, flags_of, run_python
from distributed import Client, LocalCluster, WorkerPlugin
from surveys import ORIGIN, assert_same_cells, survey, write_las, write_tiles

import tilerast as tr

TILE = 10
POINTS = survey(20 * TILE, 120_000, lake=(103, 58, 27))
JOBS = [{"reduce": "max"}, {"reduce": "mean"}, {"reduce": "p80"}, {"tin": True, "classes": 2}]


@pytest.fixture(scope="module")
def county(tmp_path_factory):
    """A folder of 20 by 20 tiles, but for those in the lake, and the same points in one file."""
    folder = tmp_path_factory.mktemp("county")
    return write_tiles(folder / "tiles", POINTS, TILE), write_las(folder / "whole.las", POINTS)


@pytest.mark.parametrize("job", JOBS, ids=str)
def test_tiles_give_the_cells_of_the_whole(county, tmp_path, job):
    tiles, whole = county
    expected = tr.grid(whole, 0.7, **job)
    assert_same_cells(tr.grid(tiles, 0.7, **job), expected)

    ran = run_python(
        "-m", "tilerast", "grid", tiles, "--cell=0.7", *flags_of(job), "--each", "-o", tmp_path / "{name}.tif"
    )
    assert ran.returncode == 0 and len(os.listdir(tmp_path)) == len(os.listdir(tiles)), ran.stderr
    for path in tmp_path.iterdir():
        with rasterio.open(path) as file:
            left, top = (
                round((file.bounds.left - expected.x.values[0]) / 0.7 + 0.5),
                round((expected.y.values[0] - file.bounds.top) / 0.7 + 0.5),
            )
            cells = file.read(1, masked=True).filled(np.nan)
        assert cells.tobytes() == expected.values[top : top + len(cells), left : left + cells.shape[1]].tobytes()


class Killer(WorkerPlugin):
    """Kills the first worker that finishes its third chunk, with the chunks that it holds."""

    def __init__(self, witness):
        self.witness, self.chunks = witness, 0

    def transition(self, key, start, finish, **_):
        self.chunks += (start, finish) == ("executing", "memory") and "grid" in str(key)
        if self.chunks == 3 and not self.witness.exists():
            self.witness.touch()
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_cells_of_the_whole(county, tmp_path):
    tiles, whole = county
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        client.register_plugin(Killer(tmp_path / "killed"))
        rasters = dask.compute(*[tr.grid(tiles, 0.7, chunks=(50, 61), **job) for job in JOBS])
        table = tr.grid(
            dd.from_pandas(pd.DataFrame(POINTS)[["x", "y", "z"]], npartitions=6), 0.7, reduce="mean"
        ).compute()
    assert (tmp_path / "killed").exists()
    for raster, job in zip([*rasters, table], [*JOBS, JOBS[1]], strict=True):
        assert_same_cells(raster, tr.grid(whole, 0.7, **job))


def test_a_chunk_reads_only_the_files_that_it_needs(county, tmp_path):
    tiles = shutil.copytree(county[0], tmp_path / "tiles")
    lazy, expected = tr.grid(tiles, 1, chunks=TILE, reduce="max,count"), tr.grid(tiles, 1, reduce="max,count")
    for path in tiles.iterdir():
        if path.name != "1903.las":
            path.unlink()
    assert_same_cells(lazy[:, :TILE, 3 * TILE : 4 * TILE].compute(), expected[:, :TILE, 3 * TILE : 4 * TILE])
    with pytest.raises(FileNotFoundError):
        lazy.compute()


@pytest.mark.filterwarnings("ignore:left out")
@pytest.mark.parametrize(
    "job",
    [
        {"reduce": "min,count,sum,std,p10", "fill": 5},
        {"take": "intensity", "value": "classification", "type": "f32"},
        {"tin": True, "classes": [2], "bounds": [*ORIGIN + 50, *ORIGIN + 130]},
        {"above_ground": True, "crs": 25832},
    ],
    ids=str,
)
def test_the_partitions_of_a_table_give_its_grid(job):
    table = pd.DataFrame(POINTS)[:30_000]
    lazy, expected = tr.grid(dd.from_pandas(table, npartitions=19), 3, **job), tr.grid(table, 3, **job)
    assert dask.is_dask_collection(lazy) and lazy.spatial_ref.attrs == expected.spatial_ref.attrs
    assert_same_cells(lazy.compute(), expected)


def test_an_array_is_not_read_before_it_must_be():
    points, reads = np.column_stack([POINTS[axis] for axis in "xyz"]), []
    lazy = da.from_array(points, chunks=((0, 50_000, len(points) - 50_000), 1))
    lazy = lazy.map_blocks(lambda block: reads.append(1) or block, meta=points[:0])
    options = {"reduce": "mean", "bounds": [*ORIGIN, *ORIGIN + 99]}
    raster = tr.grid(lazy, 2, **options)
    assert not reads
    assert_same_cells(raster.compute(), tr.grid(points, 2, **options))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("has_colors", [False, True])
def test_the_partitions_of_a_cloud_give_its_frame(dtype, has_colors):
    points = np.column_stack([POINTS[axis] for axis in "xyz"])[:20_000].astype(dtype)
    points[7], points[9000:10_000] = points[7] - [9000, 0, 0], np.nan
    values = POINTS["intensity"][:20_000] % 50
    colors = np.column_stack([POINTS[name] for name in ("red", "green", "blue")])[:20_000].astype(np.uint16)
    colors = colors if has_colors else None
    lazy = tr.Cloud(da.from_array(points, chunks=(1000, 3)), da.from_array(values, chunks=777), colors=colors)
    outputs = ("ids", "values", "depth", "color")
    for camera in (
        tr.Camera((90, 70)),
        tr.Camera((90, 70), eye=(*ORIGIN, 500), target=(*ORIGIN + 100, 300), up=(0, 0, 1)),
    ):
        with pytest.warns(tr.TilerastWarning, match="skipped 1000 "):
            expected = tr.render(tr.Cloud(points, values, colors=colors), camera, outputs, point_size=2)
        with pytest.warns(tr.TilerastWarning, match="skipped 1000 "):
            assert_same_bits(tr.render(lazy, camera, outputs, point_size=2), expected)
    assert (expected.ids >= 0).mean() > 0.3


def test_the_columns_of_parquet_files_make_a_cloud(tmp_path):
    table, camera = pd.DataFrame(POINTS)[:2400], tr.Camera((60, 40))
    dd.from_pandas(table, npartitions=24).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    frames = [tr.render(tr.Cloud(each[["x", "y", "z"]], each.intensity), camera, "ids") for each in (table, lazy)]
    assert_same_bits(*frames)


@pytest.mark.parametrize("colors", [(255, 0, 0), np.arange(300, dtype=np.uint16).reshape(100, 3) * 200], ids=np.ndim)
def test_colours_suit_an_empty_partition(colors):
    points, camera = np.random.default_rng(0).random((100, 3)), tr.Camera((60, 40))
    clouds = [tr.Cloud(each, colors=colors) for each in (points, da.from_array(points, chunks=((40, 0, 60), 3)))]
    assert_same_bits(*[tr.render(cloud, camera, ("color", "ids")) for cloud in clouds])


def test_a_column_of_text_is_passed_over_in_an_empty_partition():
    table = pd.DataFrame(POINTS)[:3000].assign(name="tree", row=range(3000))
    lazy = dd.from_pandas(table, npartitions=3)
    rasters = [tr.grid(each[each.row > 1500], 5, tin=True, classes=[2]) for each in (lazy, table)]
    assert_same_cells(rasters[0].compute(), rasters[1])


def test_a_table_may_have_colours_of_16_bits_unless_it_is_lazy():
    table = pd.DataFrame({"x": [0, 1], "y": 0, "z": 0, "red": [40_000, 256], "green": [0, 30_000], "blue": 65_535})
    assert tr.grid(table, 1, take="rgb").values[:, 0].T.tolist() == [[156, 0, 255], [1, 117, 255]]
    with pytest.raises(ValueError, match="must be uint8"):
        tr.grid(dd.from_pandas(table, npartitions=2), 1, take="rgb")


def test_points_that_change_after_the_plan_are_refused(tmp_path):
    shifts = iter([0, 100])
    points = da.ones((9, 3), chunks=-1).map_blocks(lambda block: block + next(shifts), meta=np.empty((0, 3)))
    of_array = tr.grid(points, 1)
    of_file = tr.grid(write_las(tmp_path / "a.las", survey(10, 400)), 1, chunks=5)
    write_las(tmp_path / "a.las", survey(10, 800))
    for raster in (of_array, of_file):
        with pytest.raises(ValueError, match="changed since the grid was planned"):
            raster.compute()


def test_a_file_that_changes_between_two_computes_is_refused(tmp_path):
    path = write_las(tmp_path / "a.las", survey(10, 400))
    raster = tr.grid(path, 1, chunks=5)
    raster.compute(scheduler="threads")
    write_las(path, survey(10, 800))
    with pytest.raises(ValueError, match="a.las: it has changed"):
        raster.compute(scheduler="threads")


def test_the_example_writes_the_terrain(county, tmp_path):
    ran = run_python(SCENES.parent / "python/examples/county.py", county[0], 1, tmp_path / "a.tif")
    assert ran.returncode == 0, ran.stderr
    with rasterio.open(tmp_path / "a.tif") as file:
        np.testing.assert_array_equal(file.read(1), tr.grid(county[1], 1, classes=2, tin=True, type="f32"))
