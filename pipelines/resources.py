"""What the cluster has, what a job may use of it, and whether its nodes see the job's files."""

import os
import socket
import sys
from collections.abc import Sequence

from bodysmith.errors import InputError
from bodysmith.store.location import Location

WORKERS = "BODYSMITH_WORKERS"  # the variable that --workers sets
ALONE = "BODYSMITH_ALONE"  # set where a process does all its work itself, as a sweep's trial does

shared_files: list[Location] = []  # what the running job's tasks must be able to see


def connected() -> bool:
    return not os.environ.get(ALONE) and "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def asked_workers() -> int | None:
    asked = os.environ.get(WORKERS, "")
    if asked and not (asked.isdecimal() and int(asked) > 0):
        raise InputError(f"{WORKERS} must be a whole number of at least 1, not {asked!r}")
    return int(asked) if asked else None


def capacity(resource: str) -> int:
    """How many CPUs or GPUs the cluster has, or its autoscaler may add."""
    import ray
    from ray._private.state import state

    most = state.get_max_resources_from_cluster_config() or {}
    return int(max(ray.cluster_resources().get(resource, 0), most.get(resource, 0)))


def slots() -> int:
    """How many tasks a job runs at once."""
    return (asked_workers() or max(1, capacity("CPU"))) if connected() else 1


def require_workers() -> None:
    """Refuses a request that would wait for ever."""
    needed, cpus = asked_workers() or 1, capacity("CPU")
    if cpus < needed:
        raise InputError(
            f"the job needs {needed} CPU{'s' * (needed > 1)}, and this Ray cluster can have at most {cpus}"
        )


def require_visible(*files: Location) -> None:
    """Refuses files that some node cannot see, such as those on the head's own disk."""
    if not connected():
        return
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
    if nodes != [ray.get_runtime_context().get_node_id()]:
        look = ray.remote(num_cpus=0)(check_visible)
        pinned = (NodeAffinitySchedulingStrategy(node, soft=True) for node in nodes)
        try:
            ray.get([look.options(scheduling_strategy=each).remote(files) for each in pinned])
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None


def check_visible(files: Sequence[Location]) -> None:
    """The same for this node alone. Every task asks, since its node may have joined after the job began."""
    for file in files:
        if not file.is_file():
            raise InputError(
                f"{file.parent}: node {socket.gethostname()} cannot see this folder; "
                "use a disk that every node mounts at the same path, or an s3:// address"
            )
