"""The body of a Ray Tune trial."""

import time
from collections.abc import Callable

from bodysmith.actors.worker import device
from bodysmith.study.jade_training import train_here
from bodysmith.study.run import Run
from bodysmith.study.sweep_file import Sweep
from bodysmith.study.sweep_trials import Rung, Trial, augment_figures, cost, jade_figures

REDUCTION = 3  # one trial in so many goes on from each rung


def rung_report(sweep: Sweep, number: int, rung: Rung) -> dict[str, float]:
    """What the scheduler is told. It expects each rung to cost REDUCTION times the one before."""
    return {"budget": REDUCTION**number, "cost": cost(sweep, rung.figures)}


def run_trial(sweep: Sweep, trial: Trial, fill_run: Callable[[Run], None]) -> None:
    """Climbs the rungs until Tune stops it. `fill_run` does the main job's missing stages in this process."""
    from ray import tune
    from threadpoolctl import threadpool_limits

    for number, rung in enumerate(trial.rungs):
        try:
            if not rung.result.done:
                with threadpool_limits(1):
                    _climb(sweep, rung, fill_run)
            report = rung_report(sweep, number, rung)
        except Exception as error:  # it would only fail again; Tune retries a trial whose process dies
            tune.report({"failure": " ".join(str(error).split()) or type(error).__name__})
            return
        tune.report(report)


def _climb(sweep: Sweep, rung: Rung, fill_run: Callable[[Run], None]) -> None:
    started = time.process_time()
    if sweep.job == "augment":
        fill_run(rung.run)
        figures = augment_figures(rung)
    else:
        train_here(rung.run, rung.settings, device(), cascade=rung.cascade)
        figures = jade_figures(rung, device())
    rung.result.finish(figures=figures, cpu_seconds=time.process_time() - started)
