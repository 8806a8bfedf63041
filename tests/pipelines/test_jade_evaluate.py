import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from bodysmith.body.skeleton import Joint
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.jade.latents import Latents
from bodysmith.jade.settings import resolve
from bodysmith.metrics.held_out import nearest_sample
from bodysmith.pipelines import jade_evaluate
from bodysmith.pipelines.jade_evaluate_cli import evaluate
from bodysmith.store.location import Location
from bodysmith.study.jade_evaluation import match_names
from bodysmith.study.jade_evaluation_baselines import sample_mixture
from bodysmith.study.jade_evaluation_figures import drag_figures, other_poses
from bodysmith.study.jade_training import jade_run, train_here
from bodysmith.study.run import load_run, save_run


@pytest.fixture(scope="module")
def model(run, tmp_path_factory):
    folder = shutil.copytree(run.folder.path, tmp_path_factory.mktemp("evaluation") / "model")
    settings = resolve("default", {"skinning.features": 48, "cascade": {"steps": 150, "width": 64, "batch": 32}})
    trained = jade_run(replace(run, folder=Location.of(folder)), settings, 0)
    train_here(trained, settings)
    save_run(trained)
    return folder


def save(file, bodies, vertices, names):
    np.savez(file, vertices=vertices, faces=bodies.faces, names=names)
    return file


def test_both_tables_hold_outside_methods_and_the_page_is_private_and_offline(model, tmp_path, capsys):
    run = load_run(model)
    truth, seen = run.held_out, run.bodies.spread(6)
    noise = np.random.default_rng(0).normal(size=truth.load().shape)
    noisy = truth.load() + 0.004 * noise / np.linalg.norm(noise, axis=2, keepdims=True) + [1, 0, 2]
    rebuilt = save(tmp_path / "rebuilt.npz", truth, noisy[::-1], truth.names[::-1])
    copies = save(tmp_path / "copies.npz", seen, seen.load(), seen.names)
    arguments = ["--reconstructions", f"<i>noisy={rebuilt}", "--samples", f"copier={copies}", "-n", "12"]
    evaluate.main([str(model), "--out", str(tmp_path / "out"), *arguments], standalone_mode=False)

    figures = json.loads((tmp_path / "out/evaluation.json").read_text())
    first, second = figures["reconstruction"], figures["generation"]
    assert (figures["split"], figures["evaluated"], second["jade"]["n"]) == ("held-out", 12, 12)
    assert first["<i>noisy"]["mpvpe_mm"] == pytest.approx(4, abs=0.02)
    assert first["jade"]["mpvpe_mm"] < first["pca"]["mpvpe_mm"] and first["body-model"]["mpvpe_mm"] < 15
    assert first["jade"]["mpvpe_mm"] < first["jade"]["swap_mm"]
    assert (second["copier"]["copy_rate"], second["gaussian-mixture"]["n"]) == (1, 12)
    assert 5 < second["training"]["apd_cm"] < 40 and 0 <= second["training"]["si_percent"] < 2
    page = (tmp_path / "out/report.html").read_text()
    assert "<title>Private" in page and "&lt;i&gt;noisy" in page and "<i>" not in page
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "private" in capsys.readouterr().out


def test_bad_requests_write_nothing(model, run_folder, scans, tmp_path):
    for cause, arguments, options in [
        ("no JADE model", [run_folder], {}),
        ("not both", [model, scans], {"split": "training"}),
        ("at least 2", [model], {"n": 1}),
        ("already has", [model], {"samples": {"pca": scans}}),
        ("no body named", [model], {"reconstructions": {"few": scans / "synthetic0"}}),
    ]:
        with pytest.raises(InputError, match=cause):
            jade_evaluate(*arguments, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_meshes_without_the_splits_names_are_taken_in_its_order(run):
    split = run.held_out
    nameless = arrays_to_bodies(split.load(), split.faces)
    assert np.array_equal(match_names(split.spread(3), split, nameless, "").load(), split.spread(3).load())


def test_a_decoder_that_ignores_the_skeleton_misses_by_the_chord_of_30_degrees(run):
    rig, body = run.rig, run.bodies.spread(1).load()
    joints = rig.joints(body)
    frozen = SimpleNamespace(rig=rig, autoencoder=SimpleNamespace(decode=lambda latents: body))
    chords = []
    for side in ("LEFT", "RIGHT"):
        shoulder, elbow, wrist, hand = (Joint[f"{side}_{name}"] for name in ("SHOULDER", "ELBOW", "WRIST", "HAND"))
        hinge = np.cross(joints[0, elbow] - joints[0, shoulder], joints[0, wrist] - joints[0, elbow])
        levers = np.cross(body[0, np.isin(rig.parts, [wrist, hand])] - joints[0, elbow], hinge / np.linalg.norm(hinge))
        chords.append(2000 * np.sin(np.radians(15)) * np.linalg.norm(levers, axis=1).mean())
    figures = drag_figures(frozen, Latents(joints, joints))
    assert figures.pop("drag_sideways_mm") == pytest.approx(np.mean(chords), rel=0.1)
    assert figures == pytest.approx({"drag_hand_mm": np.mean(chords), "drag_others_mm": 0}, rel=1e-3)


def test_bodies_among_the_samples_are_no_distance_from_them(run):
    assert nearest_sample(run.real.select(np.arange(0, 20, 3)), run.real) < 0.01
    assert nearest_sample(run.score_bodies(run.held_out), run.real) > 10


def test_another_pose_is_of_the_same_person():
    people = np.array(["b", "a", "lone", "b", "a", "b"])
    partners = other_poses(people, np.random.default_rng(0))
    assert np.array_equal(people[partners], people) and np.array_equal(partners == np.arange(6), people == "lone")


def test_the_mixture_keeps_clusters_apart_and_in_proportion():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(2000, 3)) + np.where(np.arange(2000) < 500, 20, 0)[:, None]
    drawn = sample_mixture(scores, 4000, rng)
    far = drawn[:, 0] > 10
    assert far.mean() == pytest.approx(0.25, abs=0.03) and drawn[~far].std() == pytest.approx(1, abs=0.1)
