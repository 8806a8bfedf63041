import os
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest
import ray
import yaml

from bodysmith.pipelines.startup import connect


@pytest.fixture
def home(monkeypatch, tmp_path):
    """A user with an empty home folder and no Ray variables."""
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def test_an_embedded_ray_is_given_settings_that_stop_every_outside_call(home, monkeypatch):
    seen = {}

    def init(address, **options):
        config = Path("~/ray_bootstrap_config.yaml").expanduser()
        seen.update(os.environ, address=address, config=yaml.safe_load(config.read_text()), **options)
        seen["probes"] = ray._private.ray_constants.ENABLE_RAY_CLUSTER

    monkeypatch.setattr(ray, "init", init)
    monkeypatch.setattr("bodysmith.pipelines.startup.require_workers", lambda: None)
    monkeypatch.setattr(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", True)
    before = dict(os.environ)
    with connect("local"):
        assert os.environ["HOME"] == str(home)
    assert seen["config"] == {} and not Path(seen["HOME"]).is_relative_to(home)
    assert (seen["RAY_USAGE_STATS_ENABLED"], seen["RAY_USAGE_STATS_REPORT_URL"]) == ("0", "")
    assert (seen["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"], seen["probes"]) == ("0", False)
    assert (seen["address"], seen["include_dashboard"], seen["RAY_AUTH_MODE"]) == ("local", False, "token")
    assert dict(os.environ) == before and not any(home.iterdir())


def test_an_embedded_ray_listens_on_loopback_only_and_leaves_home_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with connect():
        assert ray.get(ray.remote(lambda: os.environ["HOME"]).remote()) != str(tmp_path)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        live = [process for process in processes if process.status() != psutil.STATUS_ZOMBIE]
        listening = [c.laddr.ip for process in live for c in process.net_connections() if c.status == "LISTEN"]
    addresses = [ip_address(address.removeprefix("::ffff:")) for address in listening]
    assert len(addresses) >= 3 and all(address.is_loopback for address in addresses)
    assert not any(tmp_path.iterdir())


def test_help_loads_nothing_heavy():
    code = "import sys, bodysmith.pipelines.cli; print({'ray', 'torch', 'numba', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
