import json
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from bodysmith.errors import InputError
from bodysmith.pipelines import augment
from bodysmith.study.arms import BEYOND
from bodysmith.study.run import check_replaces, load_run

PAPER = ["gpca", "dpca", "vae", "diffusion", "diffusion-gpca", "diffusion-dpca", "diffusion-selfaug"]
ARMS = [*PAPER, *(arm.name for arm in BEYOND), "jitter", "unscreened"]


def modified(folder):
    return {str(file.relative_to(folder)): file.stat().st_mtime_ns for file in folder.glob("stages/*/*")}


def test_metrics_hold_every_arm_and_agree_with_the_stored_verdicts(run, run_folder):
    metrics = json.loads((run_folder / "metrics.json").read_text())
    assert list(metrics["arms"]) == ARMS and metrics["best"] in ARMS
    for name, arm in metrics["arms"].items():
        pool = pq.read_table(run.stage(f"pool-{name}").folder.path)
        assert pool["id"].to_pylist()[: arm["n"]] == list(range(arm["n"]))
        assert arm["acceptance"] == pytest.approx(pool["accepted"].to_numpy()[: arm["n"]].mean())
        assert arm["eauc"] == pytest.approx(arm["acceptance"] * arm["cp_auc"])
        assert arm["accepted"] + sum(arm["rejected"].values()) == arm["n"]
        assert 0 < arm["marker_mm"] < arm["held_out_mm"] and 0 <= arm["self_intersection"] < 0.2
    assert metrics["arms"]["diffusion-dpca"]["augmented_with"] == 300
    assert metrics["real"]["acceptance"] > 0.9 and metrics["real"]["acceptance_projected"] > 0.8  # 12 components


def test_held_out_people_are_not_trained_on(run):
    assert set(run.held_out.people) == {"synthetic2", "synthetic7"}
    assert len(run.bodies) + len(run.held_out) == 80 and not set(run.bodies.people) & set(run.held_out.people)


def test_one_worker_finishes_an_interrupted_run_as_two_did(
    run, run_folder, scans, tiny_settings, tmp_path, monkeypatch
):
    folder = shutil.copytree(run_folder, tmp_path / "run")
    redone = ["pool-gpca", "model-diffusion-dpca", "pool-diffusion-dpca", "score-diffusion-dpca", "modes"]
    for name in redone:
        shutil.rmtree(folder / "stages" / run.stage(name).folder.name)
    (folder / "run.json").unlink()
    kept = modified(folder)
    monkeypatch.setenv("BODYSMITH_WORKERS", "1")
    assert augment(scans, out=folder, hold_out="synthetic[27]", settings=tiny_settings) == run.metrics
    after = modified(folder)
    assert all(after[name] == time for name, time in kept.items())
    for name in ("pool-gpca", "pool-diffusion-dpca"):
        tables = [pq.read_table(each.stage(name).folder.path) for each in (run, load_run(folder))]
        assert tables[0].equals(tables[1])


def test_when_too_few_pass_more_are_drawn_and_the_run_says_so(run_folder, scans, tiny_settings, tmp_path):
    folder = shutil.copytree(run_folder, tmp_path / "run")
    strict = tiny_settings | {"verifier.limit": 0.1, "diffusion.steps": 2, "articulated_diffusion.steps": 2}
    arms = ["diffusion-gpca", "diffusion-articulated"]
    metrics = augment(scans, out=folder, hold_out="synthetic[27]", arms=arms, settings=strict)
    run = load_run(folder)
    assert metrics["arms"]["gpca"]["n"] == 2000 and run.stage("pool-gpca").summary()["shards"] == 4 * 5
    assert (metrics["arms"]["gpca"]["cp_auc"], metrics["arms"]["gpca"]["eauc"]) == (None, 0)
    assert metrics["arms"]["diffusion-articulated"]["augmented_with"] == 0
    assert any("too few passed" in note for note in metrics["notes"])
    assert len(list(folder.glob("stages/*"))) == len(run.stages)


def test_a_run_is_not_replaced_by_another_job_or_by_the_sample_set(run):
    check_replaces(replace(run, seed=1))
    with pytest.raises(InputError, match="your own data"):
        check_replaces(replace(run, synthetic=True))
    with pytest.raises(InputError, match="another job"):
        check_replaces(replace(run, stages={"model-jade": ""}))
