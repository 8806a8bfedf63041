"""A finished run's metrics.json."""

from bodysmith.metrics.scores import Figures
from bodysmith.study.arms import ARMS
from bodysmith.study.run import Run
from bodysmith.study.selection import choose_best, guard_limits, with_guards


def summarise(run: Run) -> Figures:
    real = run.stage("score-real").summary()["figures"]
    arms = {arm: with_guards(run.stage(f"score-{arm}").summary()["figures"], real) for arm in run.arms}
    best, notes = choose_best(arms, run.settings.pools.scored)
    wanted = run.settings.pools.augmentation
    for arm in (arm for arm in ARMS if arm.source and arm.name in arms):
        added = arms[arm.name]["augmented_with"] = run.stage(f"model-{arm.name}").summary()["augmented_with"]
        if added < wanted:
            notes.append(
                f"{arm.name} trained on {added:,} accepted {arm.source} samples, not {wanted:,}: too few passed."
            )
    data: Figures = {
        "synthetic": run.synthetic,
        "bodies": len(run.bodies),
        "people": len(set(run.bodies.people)),
        "takes": len(set(run.bodies.takes)),
        "held_out": len(run.held_out),
        "components": run.space.dimension,
        "explained_variance": run.space.explained,
    }
    if "modes" in run.stages:
        modes = run.stage("modes").summary()
        data["modes"] = {name: modes[name] for name in ("sizes", "dimensions", "outliers")}
        data["refinement_gap"] = run.stage("gap").summary()["gap"]
    return {
        "best": best,
        "notes": notes,
        "data": data,
        "limits": guard_limits(real),
        "real": real,
        "arms": arms,
    }
