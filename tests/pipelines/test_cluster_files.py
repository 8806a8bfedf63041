import json
from pathlib import Path

import pytest
import yaml
from ray.autoscaler._private.util import validate_config

ROOT = Path(__file__).parents[2]


def load(name):
    return yaml.safe_load((ROOT / name).read_text())


@pytest.mark.parametrize("name", ["cluster.yaml", "cluster-aws.yaml"])
def test_a_cluster_file_fits_rays_schema_and_is_closed_to_strangers(name):
    import jsonschema
    import ray.autoscaler

    config = load(name)
    jsonschema.validate(config, json.loads((Path(ray.autoscaler.__file__).parent / "ray-schema.json").read_text()))
    assert config["auth_mode"] == "token"
    assert all(
        flag in config["head_start_ray_commands"][-1]
        for flag in ("--dashboard-host=127.0.0.1", "--disable-usage-stats")
    )
    assert config["file_mounts"] == load("cluster.yaml")["file_mounts"]
    assert all((ROOT / source).exists() for source in config["file_mounts"].values())


def test_the_aws_cluster_passes_rays_own_checks():
    config = load("cluster-aws.yaml")
    validate_config(config | {"cluster_synced_files": []})  # which the launcher fills in
    assert {"GPU" in kind["resources"] for kind in config["available_node_types"].values()} == {True, False}
