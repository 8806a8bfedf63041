"""The figures that show bodies: 2(b), 3, 5 and A1 of the augmentation paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.geometry.rigid import align, aligned_distance
from bodysmith.report.charts import feature_titles
from bodysmith.report.plates import Groups, Picture
from bodysmith.report.privacy import MARGIN, TRIES, are_public, first_public
from bodysmith.report.render import CLAY, render
from bodysmith.report.samples import Samples
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run
from bodysmith.verifier.features import FEATURES, OWN_STAGE

SIZE, TURN = (240, 320), 20
ACROSS, MODES_ACROSS = 4, 6  # pictures in a row
OFFENDING, REAL = (0.95, 0.45, 0.15), (0.55, 0.72, 0.92)
GROUPS = {"Typical": 50, "Severe": 99}  # percentiles of the largest |z|
FEWEST_FOR_SEVERE = 2 * TRIES


@dataclass(frozen=True)
class Shown:
    vertices: Floats  # (V, 3)
    caption: str = ""
    colours: Floats | None = None  # (V, 3) or (3,)


@dataclass(frozen=True)
class Novel:
    """Some of an arm's most novel 1%."""

    public: list[Picture]
    private: list[list[Picture]]  # all of them, and under each its nearest real body


def draw_bodies(bodies: Sequence[Shown], faces: Ints) -> list[Picture]:
    """To one scale, at which all of them fit."""
    extents = [[np.ptp(axis) for axis in each.vertices.T] for each in bodies]
    span = 1.06 * max((max(y, np.hypot(x, z / 2) * SIZE[1] / SIZE[0]) for x, y, z in extents), default=0) or 1.0
    return [
        Picture(render(each.vertices, faces, each.colours, turn=TURN, size=SIZE, span=span), each.caption)
        for each in bodies
    ]


def showcase(run: Run, arm: str, samples: Samples, count: int) -> list[Floats]:
    """The first accepted bodies that may be shown. Those that lie near a training body are tried last."""
    clear = 2 * MARGIN * np.sqrt(run.bodies.vertex_count)
    order = np.argsort(-np.minimum(samples.distances, clear), kind="stable")[: TRIES * count]
    return list(first_public(run, arm, samples.codes[order], count).values())


def modal_shapes(run: Run, rows: Ints) -> Groups:
    """Figure 2(b), from the training bodies at the modes. It is private."""
    bodies = zip(run.bodies.read(rows), _names(run, rows), strict=True)
    shown = [Shown(body, f"mode {mode}\n{name}", np.array(REAL)) for mode, (body, name) in enumerate(bodies, 1)]
    pictures = draw_bodies(shown, run.rig.faces)
    return {"": [pictures[start : start + MODES_ACROSS] for start in range(0, len(pictures), MODES_ACROSS)]}


def most_novel(run: Run, arm: str, samples: Samples) -> Novel:
    """Figures 5 and A1."""
    top = np.argsort(-samples.distances, kind="stable")[: max(ACROSS, len(samples.codes) // 100)]
    chosen = np.random.default_rng(0).permutation(top)[:ACROSS]
    new, rows = run.arm_space(arm).decode(samples.codes[chosen]), samples.neighbours[chosen]
    real = align(run.bodies.read(rows), new)
    shown = [Shown(body, f"{1000 * gap:.0f} mm") for body, gap in zip(new, aligned_distance(real, new), strict=True)]
    shown += [Shown(body, name, np.array(REAL)) for body, name in zip(real, _names(run, rows), strict=True)]
    pictures = draw_bodies(shown, run.rig.faces)
    public = [pictures[row] for row in np.flatnonzero(are_public(run, arm, samples.codes[chosen]))]
    return Novel(public, [pictures[: len(new)], pictures[len(new) :]])


def outcomes(run: Run, best: str) -> Groups:
    """Figure 3: an accepted body, and two that each stage rejected. Other arms give what the best one lacks."""
    stages = ["accepted", *run.verifier.calibration.stages]
    found: dict[str, dict[str, Shown]] = {}
    for arm in sorted((arm for arm in run.arms if not run.arm(arm).control), key=lambda arm: arm != best):
        if wanted := [stage for stage in stages if stage not in found]:
            for stage, group, shown in _examples(run, arm, wanted):
                found.setdefault(stage, {})[group] = shown
    places = [(group, stage) for group in GROUPS for stage in stages if group in found.get(stage, ())]
    pictures = draw_bodies([found[stage][group] for group, stage in places], run.rig.faces)
    return {
        title: [[picture for (group, _), picture in zip(places, pictures, strict=True) if group == title]]
        for title in GROUPS
    }


def _names(run: Run, rows: Ints) -> list[str]:
    """With spaces at which a line can break."""
    return [name.replace("/", " / ") for name in run.bodies.names[rows]]


def _examples(run: Run, arm: str, wanted: Sequence[str]) -> Iterator[tuple[str, str, Shown]]:
    """From the arm's first shard. As in the paper, a typical body's largest |z| is nearest its group's median."""
    pool, rule = ArmPool(run, run.arm(arm)), run.verifier.calibration
    codes, features = pool.read_shard(0)[0], pool.read_shard(0, "features")[0]
    verdicts = rule.judge(features)
    for stage in wanted:
        number = -1 if stage == "accepted" else rule.stages.index(stage)
        rows = np.flatnonzero((verdicts.stage == number) & np.isfinite(verdicts.z))
        sizes = np.abs(verdicts.z[rows])
        groups = 2 if number >= 0 and len(rows) >= FEWEST_FOR_SEVERE else min(1, len(rows))
        for group, percentile in list(GROUPS.items())[:groups]:
            order = rows[np.argsort(np.abs(sizes - np.percentile(sizes, percentile)), kind="stable")[:TRIES]]
            for place, vertices in first_public(run, arm, codes[order], 1).items():
                yield stage, group, _explain(run, arm, stage, vertices, features[order[place]])


def _explain(run: Run, arm: str, stage: str, vertices: Floats, features: Floats) -> Shown:
    if stage == "accepted":
        return Shown(vertices, f"accepted ({arm})")
    rule = run.verifier.calibration
    z = (features - rule.mean) / rule.sigma
    stages = np.array([*(feature.stage for feature in FEATURES), *[OWN_STAGE] * len(rule.own)])
    worst = int(np.argmax(np.abs(z) * (stages == stage)))
    parts = FEATURES[worst].parts if worst < len(FEATURES) else ()
    caption = f"rejected ({arm})\n{feature_titles(rule)[worst]}\nz = {z[worst]:+.1f}"
    return Shown(vertices, caption, np.where(np.isin(run.rig.parts, parts)[:, None], OFFENDING, CLAY))
