"""The plots: Figures 2(a) and 4 of the augmentation paper, the verifier's features, and training curves."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace

import numpy as np

from bodysmith.arrays import Bools, Floats, Ints, Strings
from bodysmith.geometry.bodies import spread_rows
from bodysmith.metrics.coverage import Coverage
from bodysmith.metrics.splits import real_split
from bodysmith.report.plates import GREY, Panel, Plate, Series, Style, chart_plate, nth_style
from bodysmith.shape.modes import Modes
from bodysmith.shape.tiles import Tiling, read_strips
from bodysmith.store.records import read_record
from bodysmith.study.fitting import mode_bodies
from bodysmith.study.pools import ArmPool
from bodysmith.study.run import Run
from bodysmith.study.scoring import read_kept
from bodysmith.verifier.features import FEATURES
from bodysmith.verifier.verdicts import Calibration

MAP_BODIES, MOST_LABELS = 800, 20
POINTS, BINS = 200, 40
SIZE, MARGINS = (3.3, 2.8), (0.65, 0.48)
REFERENCES = {80: Style("#000000", line="--"), 20: Style("#000000", line=":")}


@dataclass(frozen=True)
class ModeMap:
    rows: Ints  # (n,) of the training bodies
    points: Floats  # (n, 2)
    modes: Ints  # (n,) -1 for an outlier
    centres: Ints  # (k,) the row at each mode


def map_modes(run: Run) -> ModeMap:
    bodies, stage = mode_bodies(run), run.stage("modes")
    modes, rows = read_record(stage.folder / "modes.npz", Modes), spread_rows(len(bodies), MAP_BODIES)
    columns = np.concatenate([strip[:, rows] for strip in read_strips(run.stage("distances"), Tiling.of(bodies))])
    among = spread_rows(len(run.bodies), len(bodies))
    return ModeMap(among[rows], classical_scaling(columns[rows]), modes.labels[rows], among[modes.centres])


def classical_scaling(distances: Floats) -> Floats:
    """Points (n, 2) whose distances are most like those given (n, n)."""
    squares = np.square(distances, dtype=np.float64)
    values, vectors = np.linalg.eigh((squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares) / 2)
    points = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0))
    return np.asarray(points * np.where((points**3).sum(0) < 0, -1, 1))


def modes_chart(found: ModeMap, stamp: str) -> Plate | None:
    groups = {f"mode {mode + 1}": found.modes == mode for mode in range(len(found.centres))}
    return _scatter(found.points, groups, "outliers", "Training bodies by mode", stamp)


def labelled_chart(found: ModeMap, labels: Strings, title: str, stamp: str) -> Plate | None:
    """The same map by the commonest `labels` (n,) of its points, such as their people. It is private."""
    common = sorted(label for label, _ in Counter(labels.tolist()).most_common(MOST_LABELS))
    return _scatter(found.points, {label: labels == label for label in common}, "all the others", title, stamp)


def curves_chart(run: Run, arms: Mapping[str, Coverage], best: str, stamp: str) -> Plate | None:
    """Figure 4."""
    if not arms:
        return None
    sets = [(arm, coverage, _arm_style(run, arm, best)) for arm, coverage in arms.items()]
    sets += [(f"real {n}/{100 - n} split", real_split(run.real.scores, n), style) for n, style in REFERENCES.items()]
    reach = max(np.quantile(side, 0.95) for each in arms.values() for side in astuple(each)) or 1.0
    radii = np.linspace(0, 1.1 * reach, POINTS)
    curves: list[list[Series]] = [[], [], []]
    for label, each, style in sets:
        both = np.sort(np.concatenate([each.real_to_samples, each.samples_to_real]))
        sweep = np.append(-1, both[spread_rows(len(both), POINTS)])
        curves[0].append(Series(label, each.precision(sweep), each.coverage(sweep), style))
        curves[1].append(Series(label, radii, each.coverage(radii), style))
        curves[2].append(Series(label, radii, each.novelty(radii), style))
    names = ("precision", "coverage"), ("radius", "coverage"), ("radius", "novelty")
    panels = [
        Panel(series, {"title": f"({letter}) {y} against {x}", "xlabel": x, "ylabel": y, "ylim": (-0.02, 1.02)})
        for letter, series, (x, y) in zip("abc", curves, names, strict=True)
    ]
    return chart_plate(panels, 3, SIZE, MARGINS, stamp)


def features_chart(run: Run, arm: str, stamp: str) -> Plate | None:
    """Histograms out to twice the verifier's limits. The outermost bins take what lies beyond."""
    rule, panels = run.verifier.calibration, []
    sets = [
        ("training bodies", read_kept(run, "real")["features"], Style(GREY, filled=True)),
        (f"{arm}, before screening", ArmPool(run, run.arm(arm)).raw("features"), replace(nth_style(0), marker="")),
    ]
    for index in np.flatnonzero(np.isfinite(rule.mean + rule.sigma)):
        mean, reach = rule.mean[index], rule.limit * rule.sigma[index]
        series = [Series(label, *_outline((values[:, index] - mean) / reach), style) for label, values, style in sets]
        top = 1.05 * max(each.y.max() for each in series) or 1.0
        limits = Series("limits", np.array([-1, -1, np.nan, 1, 1]), top * np.array([0, 1, 0, 0, 1]), REFERENCES[80])
        ends = np.round([mean - reach, mean + reach], 1 - int(np.floor(np.log10(reach))))
        ticks = {"xticks": [-1, 1], "xticklabels": [f"{end:g}" for end in ends]}
        axes = {"title": feature_titles(rule)[index], "ylim": (0, top), "yticks": [], **ticks}
        panels.append(Panel([*series, limits], axes))
    return chart_plate(panels, 4, (2.15, 1.5), (0.15, 0.28), stamp)


def training_chart(run: Run, best: str, stamp: str) -> Plate | None:
    """Every stage that recorded losses. Arms with the same settings, whose losses compare, share a panel."""
    learners = [(arm, f"model-{arm}", run.arm(arm).network or arm) for arm in run.arms]
    learners += [(arm, f"space-{arm}", f"the space of {arm}") for arm in run.arms if f"space-{arm}" in run.stages]
    curves: dict[str, list[Series]] = {}
    for arm, stage, title in learners:
        summary, style = run.stage(stage).summary(), _arm_style(run, arm, best)
        kinds = ("losses", arm, style), ("validation_losses", f"{arm}, validation", Style(style.colour, line=":"))
        for key, label, look in kinds:
            if len(losses := np.array(summary.get(key, []))) > 1:
                done = 100 * np.arange(1, len(losses) + 1) / len(losses)
                curves.setdefault(title, []).append(Series(label, done, losses, look))
    panels = []
    for title, series in curves.items():
        losses = np.concatenate([each.y for each in series])
        scale = "log" if 0 < 100 * losses.min() < losses.max() else "linear"
        panels.append(
            Panel(
                series,
                {"title": title.replace("_", " "), "xlabel": "training done, %", "ylabel": "loss", "yscale": scale},
            )
        )
    return chart_plate(panels, 3, SIZE, MARGINS, stamp)


def feature_titles(rule: Calibration) -> list[str]:
    return [*(feature.title for feature in FEATURES), *rule.own.tolist()]


def _arm_style(run: Run, arm: str, best: str) -> Style:
    return nth_style(sorted(run.arms, key=lambda each: each != best).index(arm), width=2.4 if arm == best else 1.1)


def _scatter(points: Floats, groups: Mapping[str, Bools], rest: str, title: str, stamp: str) -> Plate | None:
    others = ~np.any(list(groups.values()), 0)
    series = [Series(rest, points[others, 0], points[others, 1], Style(GREY, "o", ""))] if others.any() else []
    for index, (label, rows) in enumerate(groups.items()):
        series.append(Series(label, points[rows, 0], points[rows, 1], nth_style(index, line="")))
    axes = {"title": title, "xlabel": "MDS 1", "ylabel": "MDS 2", "aspect": "equal", "adjustable": "datalim"}
    return chart_plate([Panel(series, axes)], 1, (4.2, 3.5), (0.8, 0.48), stamp)


def _outline(values: Floats) -> tuple[Floats, Floats]:
    """Of the histogram, as shares, of values whose limits are -1 and 1."""
    counts, edges = np.histogram(values[~np.isnan(values)].clip(-2, 2), BINS, (-2, 2))
    return np.repeat(edges, 2), np.pad(np.repeat(counts / len(values), 2), 1)
