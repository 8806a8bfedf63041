import csv
import os
import time
from unittest.mock import patch

import pytest
import ray
import yaml

from bodysmith.datasets.reader import read_bodies
from bodysmith.pipelines import sweep
from bodysmith.pipelines.cli import main
from bodysmith.pipelines.startup import connect
from bodysmith.pipelines.sweep_tuning import tune_trials
from bodysmith.store.bodies import open_bodies
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage
from bodysmith.study.sweep_file import read_sweep
from bodysmith.study.sweep_trials import Trial

SEARCH = """
job: jade
minimise: mpvpe_mm
settings: {verifier.supervision: 8}
search: {skinning.features: [32, 4, 8, 64]}
rungs: [{skinning.bodies: 20}]
"""


def finished_at(folder):
    return {file.parent.name: file.stat().st_mtime_ns for file in folder.glob("work/stages/*/_manifest.json")}


def test_a_search_stops_poor_trials_resumes_and_configures_the_job(scans, tmp_path, monkeypatch):
    file, out = tmp_path / "search.yaml", tmp_path / "sweep"
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 1}')
    with connect():
        assert ray.cluster_resources()["CPU"] == 1
        file.write_text(SEARCH.replace(", 8, 64", ""))
        sweep(file, scans, out=out, hold_out="synthetic[89]")
        before = finished_at(out)
        file.write_text(SEARCH)
        results = sweep(file, scans, out=out, hold_out="synthetic[89]")
    assert before.items() < finished_at(out).items()
    rows = list(csv.DictReader((out / "trials.csv").open()))
    assert [row["status"] for row in rows] == ["finished", "stopped early", "stopped early", "finished"]
    assert results["best"] == "trial-003" and float(rows[3]["mpvpe_mm"]) < float(rows[0]["mpvpe_mm"])

    stored = [*out.glob("work/stages/bodies-*"), *out.glob("work/stages/held-out-*")]
    training, validation = (set(open_bodies(Stage(Location.of(each), "")).people) for each in stored)
    assert not training & validation
    assert set(read_bodies([scans]).bodies.people) - training - validation == {"synthetic8", "synthetic9"}

    with patch("bodysmith.pipelines.jade_train", side_effect=SystemExit) as train, pytest.raises(SystemExit):
        main(["jade", "train", "--config", str(out / "best.yaml"), "--out", str(tmp_path / "model")])
    assert train.call_args.args == (str(scans),) and train.call_args.kwargs["hold_out"] == ("synthetic[89]",)
    assert train.call_args.kwargs["settings"] == {"verifier.supervision": "8", "skinning.features": "64"}


def test_a_sweep_of_augment_outlives_a_failed_trial_and_redoes_only_that(scans, tiny_settings, tmp_path, monkeypatch):
    file, out = tmp_path / "augment.yaml", tmp_path / "sweep"
    small = tiny_settings | {
        "arms": "paper",
        "vae.steps": 50,
        "diffusion.steps": 50,
        "pools.scored": 50,
        "pools.overdraw": 1,
    }
    rows = {"sound": {}, "diverging": {"vae.learning_rate": 1}}
    file.write_text(yaml.safe_dump({"job": "augment", "minimise": "nearest_mm", "rows": rows}, sort_keys=False))
    monkeypatch.setenv("RAY_OVERRIDE_RESOURCES", '{"CPU": 2}')  # the two trials hold them all
    with connect():
        sound, diverging = sweep(file, scans, out=out, settings=small)["trials"]
        assert (sound["status"], diverging["status"]) == ("finished", "failed") and "diverged" in diverging["error"]
        assert 10 < sound["figures"]["nearest_mm"] < 100
        before = finished_at(out)
        file.write_text(file.read_text().replace("rate: 1", "rate: 0.01"))
        assert [row["status"] for row in sweep(file, scans, out=out, settings=small)["trials"]] == ["finished"] * 2
    # The distances are not measured again, though their manifest is rewritten.
    new = {name.rpartition("-")[0] for name, _ in finished_at(out).items() - before.items()}
    assert new - {"distances"} == {"model-vae", "pool-vae", "score-vae", "figures", "trial"}


def test_trials_share_a_gpu_and_one_whose_process_dies_is_tried_again(cluster, tmp_path):
    def stand_in(plan, trial, fill_run):
        from ray import tune

        (tmp_path / f"{trial.name}-{os.getpid()}").write_text(str(ray.get_gpu_ids()))
        if trial.name == "doomed" or (trial.name == "unlucky" and len(list(tmp_path.glob("unlucky-*"))) == 1):
            os._exit(1)
        deadline = time.monotonic() + 120
        while trial.name == "patient" and len(list(tmp_path.glob("unlucky-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        tune.report({"budget": 1, "cost": 0} if time.monotonic() < deadline else {"failure": "ran alone"})

    node, folder = cluster.add_node(num_cpus=2, num_gpus=1, object_store_memory=100 << 20), Location.of(tmp_path)
    trials = [Trial(name, [], Stage(folder / "ended" / name, "")) for name in ("patient", "unlucky", "doomed")]
    with connect(cluster.address), patch("bodysmith.pipelines.sweep_tuning.run_trial", stand_in):
        failures = tune_trials(read_sweep("augment", {}, 0), trials, folder / "_ray")
    cluster.remove_node(node)
    assert list(failures) == ["doomed"] and [trial.ended.done for trial in trials] == [True, True, False]
    assert len({file.read_text() for file in tmp_path.glob("*-*")} - {"[]"}) == 1
