import json
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

from bodysmith import pipelines
from bodysmith.pipelines.cli import main


def spoil_mixed(folder):
    trimesh.creation.icosphere(3).export(folder / "odd.ply")


def spoil_truncated(folder):
    (folder / "odd.ply").write_bytes(next(folder.iterdir()).read_bytes()[:50_000])


def spoil_nan(folder):
    mesh = trimesh.load(next(folder.iterdir()), process=False)
    mesh.vertices[5] = np.nan
    mesh.export(folder / "odd.ply")


def spoil_empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def spoil_few(folder):
    for file in sorted(folder.iterdir())[2:]:
        file.unlink()


def spoil_inhuman(folder):
    spoil_empty(folder)
    for size in range(6):
        trimesh.creation.icosphere(3, 0.35 + size / 50).export(folder / f"odd{size}.ply")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (spoil_mixed, ["odd"]),
        (spoil_truncated, ["odd.ply"]),
        (spoil_nan, ["odd.ply", "NaN"]),
        (spoil_empty, ["input"]),
        (spoil_few, ["input", "too few"]),
        (spoil_inhuman, ["odd", "human"]),
    ],
)
def test_bad_input_ends_in_one_line_and_writes_nothing(scans, tmp_path, capsys, spoil, words):
    spoil(shutil.copytree(scans / "synthetic0", tmp_path / "input"))
    with pytest.raises(SystemExit) as stop:
        main(["augment", str(tmp_path / "input"), "--out", str(tmp_path / "run")])
    assert all(word in stop.value.code for word in words) and "\n" not in stop.value.code
    assert capsys.readouterr() == ("", "")
    assert not (tmp_path / "run").exists()


def test_a_config_file_gives_arguments_and_the_command_line_wins(run_folder, tmp_path):
    config = tmp_path / "job.yaml"
    config.write_text(json.dumps({"run": str(run_folder), "n": 9, "arm": "dpca", "out": str(tmp_path / "a b.npz")}))
    with pytest.raises(SystemExit, match="0"):
        main(["generate", "--config", str(config), "-n", "3"])
    assert len(np.load(tmp_path / "a b.npz")["names"]) == 3


def test_config_settings_reach_the_job(tmp_path):
    (tmp_path / "job.yaml").write_text("out: run\nsettings:\n  diffusion:\n    steps: -1\n")
    with pytest.raises(SystemExit, match=r"diffusion\.steps must be"):
        main(["augment", "--config", str(tmp_path / "job.yaml")])


def test_a_jobs_file_runs_alone_as_a_script(run_folder, tmp_path):
    script = shutil.copy(Path(__file__).parents[2] / "pipelines" / "generate.py", tmp_path)
    subprocess.run(
        [sys.executable, script, run_folder, "-n", "2", "--arm", "dpca", "--out", tmp_path / "b"], check=True
    )
    assert len(list((tmp_path / "b").glob("*.ply"))) == 2


@pytest.mark.parametrize("job", pipelines.__all__)
def test_every_job_is_a_function_and_its_file_a_script(job, monkeypatch, capsys):
    assert getattr(pipelines, job).__name__ == job
    monkeypatch.setattr(sys, "argv", [job, "--help"])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(Path(__file__).parents[2] / "pipelines" / f"{job}.py"), run_name="__main__")
    assert f"bodysmith {job.replace('_', ' ')}" in capsys.readouterr().out
