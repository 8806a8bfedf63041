import base64
import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup

from bodysmith.generators.generator import Generator
from bodysmith.geometry.rigid import align
from bodysmith.report import galleries
from bodysmith.report.page import report_files, write_report
from bodysmith.report.render import render
from bodysmith.settings import override
from bodysmith.store.location import Location
from bodysmith.study.pools import ArmPool
from bodysmith.study.scoring import write_arm_score
from bodysmith.study.summary import summarise


def parse(file):
    return BeautifulSoup(file.read_text(encoding="utf-8"), "html.parser")


def test_the_page_leads_with_the_verdict_and_has_every_table_and_figure(run, run_folder):
    page = parse(run_folder / "report.html")
    assert page.h1.text == f"The best generator is {run.metrics['best']}"
    titles = {title.text.partition(":")[0] for title in page.find_all("h3")}
    assert titles >= {f"Table {name}" for name in ("1", "3", "4", "A1", "A2")}
    assert titles >= {"Figure 2", "Figure 3", "Figure 4", "Figures 5 and A1", "Training curves"}
    assert len(page.select(".features img")) == 12 and len(page.select("tr.best")) == 5
    assert (run_folder / "report.html").stat().st_size < 3e6


def test_tables_hold_the_metrics(run, run_folder):
    with (run_folder / "tables/table-a1.csv").open() as file:
        rows = {row["arm"].removesuffix(" (control)"): row for row in csv.DictReader(file)}
    for name, arm in (run.metrics["arms"] | {"training bodies": run.metrics["real"]}).items():
        assert {stage: int(rows[name][stage]) for stage in arm["rejected"]} == arm["rejected"]
        assert float(rows[name]["rate"]) == pytest.approx(arm["acceptance"], 1e-5)
    assert rf"{run.metrics['arms']['vae']['cp_auc']:.3f}" in (run_folder / "tables/table-4.tex").read_text()


def test_names_and_real_bodies_are_on_the_private_page_alone(run, run_folder):
    for file in (run_folder / "report.html", *run_folder.glob("tables/*")):
        words = re.sub(r"[\w+/=]{500,}", "", file.read_text(encoding="utf-8"))
        assert not any(name in words for name in {*run.bodies.people, *run.held_out.people, ".ply", str(run_folder)})
    shown = {title.text for title in parse(run_folder / "report.html").select(".arms h4")}
    assert shown == set(run.arms) - set(run.metrics["controls"])
    private = parse(run_folder / "private.html")
    assert private.body.text.split()[0] == "Private." and all(name in private.text for name in set(run.bodies.people))
    assert {title.text for title in private.select(".arms h4")} == set(run.arms)
    assert len(private.select(".arms img")) == 8 * len(run.arms)


def test_the_bodies_that_turn_are_no_training_body_at_any_scale(run, run_folder):
    meshes = json.loads(re.search(r"startViewer\((\{.*\})\);", (run_folder / "report.html").read_text("utf-8"))[1])
    assert np.array_equal(np.frombuffer(base64.b64decode(meshes["faces"]), "<u2"), run.rig.faces.ravel())
    real = run.bodies.load()
    for text in meshes["bodies"][:3]:
        body = np.frombuffer(base64.b64decode(text), "<i2").reshape(-1, 3).astype(np.float32)
        scaled = body * (real.std(1).sum(1) / body.std(0).sum())[:, None, None]
        assert 0.005 < np.linalg.norm(align(scaled, real) - real, axis=2).mean(1).min() < 0.15


def test_a_second_report_has_the_same_bytes(run, run_folder):
    files = {name: content for name, content in report_files(run, run.metrics).items() if content}
    assert [name for name, content in files.items() if (run_folder / name).read_bytes() != content] == []
    assert sum(content.startswith(b"%PDF") for content in files.values()) == 9


def report_on(run, run_folder, folder, codes):
    """Replaces a copy of the run with one that has no modes, and one arm that draws these codes in turn."""
    shutil.copytree(run_folder, folder, ignore=shutil.ignore_patterns("pool-*", "distances-*"))
    stages = {name: each for name, each in run.stages.items() if not re.fullmatch("model-(?!gpca).*|modes", name)}
    settings = override(run.settings, {"pools": {"gpca": 60, "scored": 60}})
    lone = replace(run, folder=Location.of(folder), stages=stages, settings=settings, synthetic=True)
    pool = ArmPool(lone, lone.arm("gpca"))
    pool.write_shard(Generator(lone.space, lambda rng, ids: codes[ids % len(codes)]), 0)
    pool.stage.finish(shards=1)
    write_arm_score(pool)
    (folder / "figures/mine.pdf").write_text("mine")
    write_report(lone, summarise(lone))
    return parse(folder / "report.html")


def test_a_generator_of_copies_is_never_shown_and_stale_figures_go(run, run_folder, tmp_path):
    page = report_on(run, run_folder, tmp_path / "run", run.real.scores)
    assert page.h1.text == "gpca did not pass every check" and "copies training bodies" in page.ul.text
    assert "synthetic" in page.p.text and "No body from gpca is shown" in page.text and not page.script
    assert all(image["alt"].startswith("Plot") for image in page.find_all("img"))
    assert {file.stem for file in tmp_path.glob("run/figures/*")} == {"features", "figure-4", "mine"}
    assert {file.stem for file in tmp_path.glob("run/private/*")} == {"figure-5"}


def test_a_generator_with_no_accepted_sample_shows_why(run, run_folder, tmp_path, monkeypatch):
    codes = 8 * run.space.spread * np.random.default_rng(0).normal(size=(60, run.space.dimension))
    codes[0], tints = np.nan, []
    monkeypatch.setattr(galleries, "render", lambda *given, **more: tints.append(given[2]) or render(*given, **more))
    page = report_on(run, run_folder, tmp_path / "run", codes)
    assert "made no body that was accepted" in page.ul.text and not page.select(".curves, .arms, canvas")
    captions = [caption.text for caption in page.select(".outcomes figcaption")]
    assert len(captions) == len(tints) >= 2 and all("rejected" in each and "z = " in each for each in captions)
    assert all(0 < (tint == galleries.OFFENDING).all(1).mean() < 0.6 for tint in tints)
