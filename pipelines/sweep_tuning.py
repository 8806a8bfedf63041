"""Puts a sweep's trials on Ray Tune. The stages, not Tune's own files, are what a sweep resumes from."""

import io
import os
from collections.abc import Sequence
from contextlib import redirect_stdout
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from bodysmith.actors.sweep import REDUCTION, run_trial, rung_report
from bodysmith.pipelines.augment import fill_run
from bodysmith.pipelines.cluster import has_gpus
from bodysmith.pipelines.progress import step
from bodysmith.pipelines.resources import ALONE, slots
from bodysmith.store.location import Location
from bodysmith.study.sweep_file import Sweep
from bodysmith.study.sweep_trials import Trial

RESTARTS = 2  # of a trial whose process dies
ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # or Ctrl-C would end in a table, as if the sweep were over
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",  # a failed trial reports its cause, and no cost
}


def tune_trials(sweep: Sweep, trials: Sequence[Trial], scratch: Location) -> dict[str, str]:
    """Runs the trials that have not ended, each on one core and a share of a GPU. Gives the failed ones' causes."""
    import ray
    from ray import tune

    waiting, failures = {trial.name: trial for trial in trials if not trial.ended.done}, dict[str, str]()
    shared = ray.put((sweep, waiting))

    def trainable(config: dict[str, str]) -> None:
        # A trial that held its core while it waited for Ray Data or Ray Train could wait for ever.
        os.environ[ALONE] = "1"
        plan, named = ray.get(shared)
        run_trial(plan, named[config["trial"]], fill_run)

    def end(name: str, failure: str | None) -> None:
        if failure:
            failures[name] = failure
        else:
            waiting[name].ended.finish()
        over.add(name)
        show(len(over))

    over = set[str]()
    scratch.remove()
    with (
        step(f"running {len(waiting)} of {len(trials)} trials", len(waiting)) as show,
        patch.dict(os.environ, ENVIRONMENT),
        redirect_stdout(io.StringIO()),  # Tune prints a banner at any verbosity
    ):
        tune.Tuner(
            tune.with_resources(trainable, {"CPU": 1, "GPU": sweep.gpus if has_gpus() else 0}),
            param_space={"trial": tune.grid_search(list(waiting))},
            tune_config=tune.TuneConfig(
                scheduler=_scheduler(sweep, trials),
                max_concurrent_trials=slots(),
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name="sweep",
                storage_path=scratch.path,
                storage_filesystem=scratch.filesystem,
                failure_config=tune.FailureConfig(RESTARTS),
                callbacks=[_watcher(end)],
                verbose=0,
            ),
        ).fit()
    scratch.remove()
    return failures


def _scheduler(sweep: Sweep, trials: Sequence[Trial]) -> Any:
    """Asynchronous successive halving, which knows how the trials before an interruption did."""
    from ray.tune.schedulers import ASHAScheduler

    if len(sweep.rungs) == 1:
        return None
    most = REDUCTION ** (len(sweep.rungs) - 1)
    scheduler: Any = ASHAScheduler("budget", "cost", "min", max_t=most, grace_period=1, reduction_factor=REDUCTION)
    for trial in (trial for trial in trials if trial.ended.done):
        earlier = SimpleNamespace(trial_id=trial.ended.fingerprint)
        scheduler.on_trial_add(None, earlier)
        for number, rung in enumerate(trial.reached):
            scheduler.on_trial_result(None, earlier, rung_report(sweep, number, rung))
    return scheduler


def _watcher(end: Any) -> Any:
    """Calls end(name, failure) as each trial ends."""
    from ray.tune import Callback

    class Watcher(Callback):
        def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
            end(trial.config["trial"], trial.last_result.get("failure"))

        def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
            end(trial.config["trial"], f"its process died {RESTARTS + 1} times; it may have run out of memory")

        def __reduce__(self) -> tuple[Any, ...]:
            """Tune pickles its callbacks for a restore that is never asked of it."""
            return Callback, ()

    return Watcher()
