"""Jobs whose every input and output is on a real S3 server."""

import json
import shutil
import subprocess
import urllib.request

import pyarrow.parquet as pq
import pytest
from pyarrow import fs
from waiting import wait_for

from bodysmith.pipelines import augment, generate, screen

ENDPOINT = "http://127.0.0.1:8333"


@pytest.fixture
def s3(isolated, tmp_path, monkeypatch):
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on the PATH")
    keys = {"accessKey": "tester", "secretKey": "for-this-test"}
    identity = {"name": "tester", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    for name, value in {
        "AWS_ACCESS_KEY_ID": keys["accessKey"],
        "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        "AWS_ENDPOINT_URL": ENDPOINT,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(name, value)
    quiet = "-ip=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"
    command = ["weed", "server", f"-dir={tmp_path}", *quiet, "-s3", f"-s3.config={tmp_path}/s3.json"]
    server = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        wait_for(answers)
        store = fs.S3FileSystem(endpoint_override=ENDPOINT, region="us-east-1", allow_bucket_creation=True)
        store.create_dir("bodies")
        yield store
    finally:
        server.kill()
        server.wait()


def answers():
    try:
        return urllib.request.urlopen(f"{ENDPOINT}/status", timeout=1).status == 200
    except OSError:
        return False


def test_a_run_is_finished_drawn_from_and_screened_on_s3(s3, run, run_folder, scans, tiny_settings, tmp_path):
    unfinished = shutil.copytree(
        run_folder, tmp_path / "run", ignore=shutil.ignore_patterns("*-vae-*", "bodies-*", "distances-*", "*.html")
    )
    for folder, name in ((unfinished, "run"), (scans, "scans")):
        fs.copy_files(str(folder), f"bodies/{name}", destination_filesystem=s3)
    metrics = augment("s3://bodies/scans", out="s3://bodies/run", hold_out="synthetic[27]", settings=tiny_settings)
    assert metrics == run.metrics

    generate("s3://bodies/run", 3000, out="s3://bodies/pool", format="parquet", address="local")
    generate(run_folder, 3000, out=tmp_path / "pool", format="parquet")
    assert pq.read_table("bodies/pool", filesystem=s3).equals(pq.read_table(tmp_path / "pool"))
    assert screen("s3://bodies/run", "s3://bodies/pool", out="s3://bodies/verdicts")["accepted"] == 3000
    generate("s3://bodies/run", 5, out="s3://bodies/new.npz")
    assert screen(run_folder, "s3://bodies/new.npz", out=tmp_path / "verdicts")["accepted"] == 5
