"""The same command finishes a job whose driver was stopped."""

import json
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from waiting import wait_for

from bodysmith.pipelines import generate

PIPELINES = Path(__file__).parents[2] / "pipelines"


def heed_ctrl_c():
    """A shell's background jobs ignore it, and so would their children."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def start(job, *arguments):
    command = [sys.executable, "-P", PIPELINES / f"{job}.py", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c)


def test_augment_outlives_ctrl_c_a_kill_and_a_hang_up(run, run_folder, scans, tiny_settings, tmp_path):
    folder = shutil.copytree(run_folder, tmp_path / "run")
    for stage in [*folder.glob("stages/*-diffusion-selfaug-*"), *folder.glob("stages/*-vae-*")]:
        shutil.rmtree(stage)
    (folder / "metrics.json").unlink()
    job = {"data": str(scans), "out": str(folder), "hold-out": "synthetic[27]", "settings": tiny_settings}
    (tmp_path / "job.yaml").write_text(json.dumps(job))
    kept, progress = {file: file.stat().st_mtime_ns for file in folder.glob("stages/*/*")}, folder / "_progress.json"

    for how in (signal.SIGINT, signal.SIGKILL, signal.SIGHUP):
        progress.unlink(missing_ok=True)
        driver = start("augment", "--config", tmp_path / "job.yaml")
        wait_for(lambda: progress.exists() and "training" in progress.read_text())
        if how == signal.SIGHUP:
            driver.send_signal(signal.SIGSTOP)
            refusal = start("augment", "--config", tmp_path / "job.yaml").communicate()[1]
            driver.send_signal(signal.SIGCONT)
            assert "another job is writing here" in refusal
        driver.send_signal(how)
        errors = driver.communicate(timeout=300)[1]
        assert "Traceback" not in errors and (driver.returncode == 0) == (how == signal.SIGHUP)

    assert json.loads((folder / "metrics.json").read_text()) == run.metrics
    assert all(file.stat().st_mtime_ns == time for file, time in kept.items()) and not progress.exists()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_pool_is_finished_once_the_disk_has_room_again(run_folder, tmp_path):
    arguments = run_folder, "--candidates", 1_000_000, "--arm", "dpca", "--no-surface", "--out", tmp_path / "pool"
    generate(run_folder, candidates=1_000_000, arm="dpca", surface=False, out=tmp_path / "calm")
    driver = start("generate", *arguments)
    wait_for(lambda: any(tmp_path.glob("pool/*.parquet")))
    resource.prlimit(driver.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    assert driver.communicate()[1].startswith("error: ") and driver.returncode == 1
    kept = {file: file.stat().st_mtime_ns for file in tmp_path.glob("pool/*.parquet")}
    assert start("generate", *arguments).wait() == 0
    assert pq.read_table(tmp_path / "pool").equals(pq.read_table(tmp_path / "calm"))
    assert all(file.stat().st_mtime_ns == time for file, time in kept.items())
