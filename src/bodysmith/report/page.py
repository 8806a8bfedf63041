"""report.html: one file that opens offline, and shows no real body or name."""

import base64
from dataclasses import dataclass

import jinja2
import numpy as np

from bodysmith.arrays import Floats
from bodysmith.geometry.bodies import Bodies
from bodysmith.metrics.likeness import find_copies
from bodysmith.metrics.scores import Figures
from bodysmith.report.render import CLAY, pixels_to_png, render
from bodysmith.report.table import COLUMNS, arm_rows
from bodysmith.study.run import REPORT, Run
from bodysmith.verifier.features import FEATURES, STAGES
from bodysmith.verifier.verdicts import Verdicts

ACCEPTED_SHOWN = 12
REJECTED_SHOWN = 6
OFFENDING = (0.9, 0.45, 0.25)


@dataclass(frozen=True)
class Picture:
    png: str  # base64
    caption: str


def write_report(run: Run, metrics: Figures) -> None:
    (run.folder / REPORT).write(report_page(run, metrics).encode())


def report_page(run: Run, metrics: Figures) -> str:
    best = _new_samples(run, metrics["best"])
    accepted = best.select(np.flatnonzero(_judge(run, best).accepted)[:ACCEPTED_SHOWN])
    rejected = _rejected(run, best, metrics["best"])
    if len(rejected) < REJECTED_SHOWN and len(run.arms) > 1:
        worst = min(run.arms, key=lambda arm: (arm == metrics["best"], metrics["arms"][arm]["acceptance"]))
        rejected += _rejected(run, _new_samples(run, worst), worst)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("bodysmith.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template("report.html").render(
        metrics=metrics,
        columns=[title for title, _, _ in COLUMNS],
        rows=arm_rows(metrics),
        stages=STAGES,
        accepted=[_picture(accepted, row, "") for row in range(len(accepted))],
        rejected=rejected[:REJECTED_SHOWN],
    )


def _new_samples(run: Run, arm: str) -> Bodies:
    """One block of samples, less any copies of training bodies."""
    generator = run.generator(arm)
    samples = run.score_codes(generator.space, generator.draw(run.seed, 0)[1])
    return samples.bodies.select(np.flatnonzero(~find_copies(samples, run.projected(generator.space), run.real)))


def _judge(run: Run, samples: Bodies) -> Verdicts:
    return run.verifier.calibration.judge(run.verifier.body_features(samples))


def _rejected(run: Run, samples: Bodies, arm: str) -> list[Picture]:
    """Rejected samples from the mildest to the worst, with the offending parts coloured."""
    verdicts = _judge(run, samples)
    rows = np.flatnonzero(~verdicts.accepted)
    rows = rows[np.argsort(np.abs(verdicts.z[rows]))]
    pictures = []
    for row in rows[np.linspace(0, len(rows) - 1, min(REJECTED_SHOWN, len(rows))).astype(int)]:
        feature = FEATURES[verdicts.feature[row]]
        colours = np.where(np.isin(run.rig.parts, feature.parts)[:, None], OFFENDING, CLAY)
        caption = f"{feature.title}\nz = {verdicts.z[row]:+.1f}, {arm}"
        pictures.append(_picture(samples, row, caption, colours))
    return pictures


def _picture(samples: Bodies, row: int, caption: str, colours: Floats | None = None) -> Picture:
    pixels = render(samples.read(np.array([row]))[0], samples.faces, colours, turn=20, size=(260, 320))
    return Picture(base64.b64encode(pixels_to_png(pixels)).decode(), caption)
