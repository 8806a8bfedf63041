"""Jobs on three Ray nodes, with nodes and workers dying under them."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pyarrow.parquet as pq
import pytest
import ray
from pyarrow import fs
from waiting import wait_for

from bodysmith.errors import InputError
from bodysmith.formats import pools
from bodysmith.generators.diffusion import DiffusionNetwork
from bodysmith.generators.generator import read_model, write_model
from bodysmith.pipelines import distances, evaluate, generate, screen
from bodysmith.pipelines.cluster import gather_shards, run_training
from bodysmith.pipelines.resources import require_visible
from bodysmith.pipelines.startup import connect
from bodysmith.settings import Diffusion
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage

CODES = np.random.default_rng(0).normal(size=(200, 4))


@contextmanager
def losing_a_node(cluster, folder, pattern, files):
    """Kills a worker node once the job has written some of its files, and replaces it afterwards."""

    def kill():
        wait_for(lambda: len(list(folder.glob(pattern))) >= files)
        written = len(list(folder.glob(pattern)))
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        return written

    with ThreadPoolExecutor() as thread:
        yield thread.submit(kill)
    cluster.add_node(num_cpus=1, object_store_memory=100 << 20)


def test_screening_survives_a_lost_node(cluster, run_folder, tmp_path, monkeypatch):
    generate(run_folder, 450_000, out=tmp_path / "pool", format="parquet", arm="gpca", unscreened=True)
    pq.write_table(pq.read_table(tmp_path / "pool"), tmp_path / "pool.parquet", row_group_size=1500)
    monkeypatch.setattr(pools, "PIECE_ROWS", 1500)
    screen(run_folder, tmp_path / "pool.parquet", out=tmp_path / "calm")
    with losing_a_node(cluster, tmp_path / "hit", "*.parquet", 100) as written:
        screen(run_folder, tmp_path / "pool.parquet", out=tmp_path / "hit", address=cluster.address)
    assert written.result() < 300
    hit, calm = (pq.read_table(tmp_path / name).to_pydict() for name in ("hit", "calm"))
    assert hit == calm and len(hit["id"]) == 450_000


def test_distances_survive_a_lost_node(cluster, scans, tmp_path, monkeypatch):
    monkeypatch.setattr("bodysmith.shape.tiles.MAX_SIDE", 4)
    distances(scans, out=tmp_path / "calm", address=cluster.address)
    with losing_a_node(cluster, tmp_path / "hit", "_work/tiles/*.npy", 60) as written:
        distances(scans, out=tmp_path / "hit", address=cluster.address)
    assert written.result() < 210
    for name in ("distances.npy", "modes.csv"):
        assert (tmp_path / "hit" / name).read_bytes() == (tmp_path / "calm" / name).read_bytes()


def test_a_pool_and_its_figures_do_not_depend_on_who_made_them(cluster, run_folder, tmp_path):
    request = {"format": "parquet", "arm": "diffusion-dpca", "surface": False}
    generate(run_folder, 4000, out=tmp_path / "here", **request)
    generate(run_folder, 4000, out=tmp_path / "there", address=cluster.address, **request)
    assert pq.read_table(tmp_path / "there").equals(pq.read_table(tmp_path / "here"))
    assert evaluate(run_folder, tmp_path / "there", address=cluster.address) == evaluate(run_folder, tmp_path / "here")


def test_training_on_two_workers_matches_one_even_when_a_worker_is_killed(cluster, tmp_path):
    settings, stage = Diffusion(steps=100, width=16, batch=32, parts=2), Stage(Location.of(tmp_path / "model"), "")

    def fit(device, checkpoints):
        from bodysmith.learning import checkpoints as module

        module.SECONDS = 0
        state, rank = checkpoints.state(), ray.train.get_context().get_world_rank()
        (tmp_path / f"rank {rank} from step {0 if state is None else state['step']}").touch()

        def report(progress):
            checkpoints.report(progress)
            if state is None and rank == 0 and progress.step == 40:
                os.kill(os.getpid(), signal.SIGKILL)

        write_model(stage, DiffusionNetwork.fit(settings, CODES, 0, device, state, report)[0])

    with connect(cluster.address):
        run_training("training", stage, settings.steps, fit, settings.parts)
    assert sorted(file.name for file in tmp_path.glob("rank*")) == [
        f"rank {r} from step {s}" for r in (0, 1) for s in (0, 40)
    ]
    for name, tensor in DiffusionNetwork.fit(settings, CODES, 0)[0].tensors.items():
        np.testing.assert_allclose(read_model(stage).tensors[name], tensor, atol=1e-5)


def test_a_request_that_can_never_be_met_fails_at_once(cluster, scans, tmp_path, monkeypatch):
    monkeypatch.setenv("BODYSMITH_WORKERS", "9")
    with pytest.raises(InputError, match=r"needs 9 CPUs.*at most 3"), connect(cluster.address):
        pass


def test_a_file_that_workers_cannot_see_is_reported(cluster, tmp_path, monkeypatch):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/file").touch()
    with connect(cluster.address):
        require_visible(Location.of(tmp_path / "folder/file"))
        only_mine = Location(fs.LocalFileSystem(), "/proc/self/cwd/folder/file")
        monkeypatch.chdir(tmp_path)
        assert only_mine.is_file()
        with pytest.raises(InputError, match="cannot see this folder"):
            require_visible(only_mine)


def test_gpu_work_goes_to_the_node_that_declares_a_gpu(cluster, tmp_path):
    node, stage = (
        cluster.add_node(num_cpus=1, num_gpus=1, object_store_memory=100 << 20),
        Stage(Location.of(tmp_path), ""),
    )

    def where(shard=0):
        return [ray.get_runtime_context().get_node_id(), len(ray.get_gpu_ids())]

    with connect(cluster.address):
        assert list(gather_shards("drawing", where, range(4), gpu=True)) == [[node.node_id, 1]] * 4
        assert not any(gpus for _, gpus in gather_shards("screening", where, range(4)))
        run_training("training", stage, 1000, lambda device, checkpoints: stage.finish(where=where()))
    assert stage.summary()["where"] == [node.node_id, 1]
    cluster.remove_node(node)
