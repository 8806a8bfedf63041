"""The ways that work is put on Ray: shards on Ray Data, a training on Ray Train, and several side by side."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from bodysmith.actors.training import Fit, train_stage
from bodysmith.errors import InputError
from bodysmith.learning.checkpoints import Checkpoints
from bodysmith.pipelines.progress import step
from bodysmith.store.stage import Stage

Item = TypeVar("Item")
POLL_SECONDS = 0.5
RESTARTS = 3


def has_gpus() -> bool:
    import ray

    return bool(ray.cluster_resources().get("GPU"))


def map_shards(description: str, task: Callable[[int], None], shards: Sequence[int], gpu: bool = False) -> None:
    """Runs task(shard) for each, on one core each. A task writes its own file, so a retry doubles nothing."""
    import ray.data

    if not shards:
        return

    def run(row: dict[str, Any]) -> dict[str, str]:
        from threadpoolctl import threadpool_limits

        try:
            with threadpool_limits(1):
                task(shards[row["id"]])
        except InputError as error:
            return {"refusal": str(error)}
        return {"refusal": ""}

    rows = ray.data.range(len(shards), override_num_blocks=len(shards))
    with step(description, len(shards)) as show:
        results = rows.map(run, num_gpus=1) if gpu and has_gpus() else rows.map(run)
        for done, result in enumerate(results.iter_rows(), 1):
            if result["refusal"]:
                raise InputError(result["refusal"])
            show(done)


def run_training(description: str, stage: Stage, steps: int, fit: Fit) -> None:
    """Unless the stage is done, runs `fit` on a Ray Train worker, a GPU one if there is any."""
    if stage.done:
        return
    import ray.train
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    with tempfile.TemporaryDirectory(prefix="bodysmith-") as scratch, step(description, steps) as show:
        trainer = DataParallelTrainer(
            lambda: train_stage(stage, fit),
            scaling_config=ray.train.ScalingConfig(num_workers=1, use_gpu=has_gpus()),
            run_config=ray.train.RunConfig(storage_path=scratch, failure_config=ray.train.FailureConfig(RESTARTS)),
        )
        with ThreadPool(1) as thread:
            fitting = thread.apply_async(trainer.fit)
            while not fitting.ready():
                show(Checkpoints(stage).steps_done())
                fitting.wait(POLL_SECONDS)
            fitting.get()


def side_by_side(work: Callable[[Item], None], items: Iterable[Item]) -> None:
    """Starts work(item) in order, as many at once as the cluster has cores."""
    import ray

    with ThreadPool(max(1, min(16, int(ray.cluster_resources().get("CPU", 1))))) as threads:
        for _ in threads.imap_unordered(work, items):
            pass
