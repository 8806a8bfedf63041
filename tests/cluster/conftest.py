import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from bodysmith.pipelines.startup import embedded_environment


@pytest.fixture(scope="session")
def isolated():
    """For servers with fixed ports or habits of their own."""
    if any(link.isup and name != "lo" for name, link in psutil.net_if_stats().items()):
        pytest.skip("needs a network namespace that has loopback alone; see docs/development.md")


@pytest.fixture(scope="module")
def cluster(run_folder):
    """Three Ray nodes of one CPU each, on loopback."""
    from ray._private import ray_constants
    from ray._raylet import AuthenticationTokenLoader
    from ray.cluster_utils import Cluster

    with (
        tempfile.TemporaryDirectory() as home,
        patch.dict(os.environ, embedded_environment(Path(home))),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        AuthenticationTokenLoader.instance().reset_cache()
        nodes = Cluster()
        for _ in range(3):
            nodes.add_node(num_cpus=1, include_dashboard=False, object_store_memory=100 << 20)
        yield nodes
        nodes.shutdown()
