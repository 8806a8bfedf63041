import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from breaking import ARMS, scale_limb
from PIL import Image
from threadpoolctl import threadpool_limits

from bodysmith.datasets.reader import read_bodies
from bodysmith.geometry.rigid import aligned_distance
from bodysmith.jade.settings import resolve
from bodysmith.pipelines import generate, jade_reconstruct, jade_train, screen
from bodysmith.pipelines.cli import main
from bodysmith.store.location import Location
from bodysmith.study.jade_drawing import skeleton_generator
from bodysmith.study.jade_training import MODEL, SPACE, jade_run, train_here
from bodysmith.study.repairing import repair_codes
from bodysmith.study.run import load_run

SETTINGS = {
    "verifier.supervision": 12,
    "pools": {"neural": 500, "scored": 100, "overdraw": 1},
    "skinning.features": 64,
    "cascade": {"steps": 500, "width": 96, "batch": 64, "learning_rate": 6e-3, "sampler_steps": 12},
}


@pytest.fixture(scope="module")
def model(scans, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jade") / "model"
    jade_train(scans, out=folder, hold_out="synthetic[27]", settings=SETTINGS)
    return folder


@pytest.fixture(scope="module")
def strangers(scans):
    return [min((scans / person).iterdir()) for person in ("synthetic2", "synthetic7")]


def vertices_of(file):
    return trimesh.load(file, process=False).vertices


def command(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(["jade", *map(str, arguments)])
    return ended.value.code


def test_a_model_serves_as_a_run(model, tmp_path):
    figures = load_run(model).metrics["arms"]["jade"]
    assert figures["acceptance"] > 0.7
    assert figures["copy_rate"] == 0
    generate(model, 20, out=tmp_path / "pool", format="parquet")
    assert screen(model, tmp_path / "pool", out=tmp_path / "verdicts")["accepted"] == 20


def test_its_codes_are_repaired_as_codes(model):
    run = load_run(model)
    space = run.arm_space("jade")
    codes = space.encode(np.float32([scale_limb(run.rig, run.bodies.spread(1).load()[0], ARMS[0], along=1.15)]))
    repaired, distances = repair_codes(run, space, codes)
    assert run.verifier.judge_codes(space, np.vstack([codes, repaired])).accepted.tolist() == [False, True]
    assert 0 < distances[0] < 30


def test_training_without_ray_gives_the_same_autoencoder_and_a_new_cascade_keeps_it(model, tmp_path):
    run = load_run(model)
    copy = replace(run, folder=Location.of(shutil.copytree(model, tmp_path / "copy")))
    copy.stage(SPACE).folder.remove()
    settings = resolve("default", SETTINGS | {"cascade.steps": 5})
    again = jade_run(copy, settings, run.seed)
    assert again.stages[SPACE] == run.stages[SPACE] and again.stages[MODEL] != run.stages[MODEL]
    with threadpool_limits(1):  # as on a worker
        train_here(again, settings)
    vertices = run.held_out.spread(3).load()
    ours, theirs = (each.generator("jade").space.reconstruct(vertices) for each in (again, run))
    np.testing.assert_allclose(ours, theirs, atol=2e-4)


def test_bodies_are_drawn_round_a_given_skeleton(model, strangers):
    run = load_run(model)
    given = read_bodies(strangers, like=run.rig).bodies
    generator = skeleton_generator(run, given)
    drawn = generator.space.decode(generator.draw(0, 0)[1][:4])
    assert aligned_distance(run.rig.joints(drawn), np.tile(run.rig.joints(given.load()), (2, 1, 1))).max() < 0.01
    assert aligned_distance(drawn[0], drawn[2]) > 0.001


def test_a_reconstruction_is_in_the_inputs_units_and_place(model, strangers, tmp_path):
    mesh = trimesh.load(strangers[0], process=False)
    mesh.vertices = 1000 * mesh.vertices[:, [2, 0, 1]] + [500, -200, 40]
    mesh.export(tmp_path / "millimetres.ply")
    result = jade_reconstruct(model, tmp_path / "millimetres.ply", out=tmp_path / "out.npz")
    error = np.linalg.norm(np.load(tmp_path / "out.npz")["vertices"][0] - mesh.vertices, axis=1).mean()
    assert error == pytest.approx(result.errors[0], abs=0.01)
    assert error < 2.5


def test_an_interpolation_runs_between_the_inputs_and_is_animated(model, strangers, tmp_path):
    for _ in range(2):  # the same request may be made again
        assert command("edit", "interpolate", model, *strangers, "--frames", 4, "--out", tmp_path / "way") == 0
    for frame, given in zip(("frame-0000.ply", "frame-0003.ply"), strangers, strict=True):
        assert np.linalg.norm(vertices_of(tmp_path / "way" / frame) - vertices_of(given), axis=1).mean() < 0.004
    assert Image.open(tmp_path / "way" / "animation.gif").n_frames == 6


def test_one_shape_follows_many_poses_with_its_feet_on_their_floor(model, strangers, tmp_path):
    assert command("edit", "transfer", model, strangers[0], strangers[1].parent, "--out", tmp_path / "posed") == 0
    rows = list(csv.DictReader((tmp_path / "posed" / "bodies.csv").read_text().splitlines()))
    assert len(rows) == len(list(strangers[1].parent.iterdir()))
    for row in rows:
        ours = vertices_of(tmp_path / "posed" / row["file"])
        theirs = vertices_of(strangers[1].with_stem(row["name"].rpartition("/")[2]))
        assert ours[:, 1].min() == pytest.approx(theirs[:, 1].min(), abs=0.03)
        assert np.ptp(ours[:, 1]) > np.ptp(theirs[:, 1]) + 0.1  # 186 cm tall, in the poses of one of 166


@pytest.mark.parametrize(
    "edit",
    [
        ["move", "--joint", "left_wrist", "--upward", 10],
        ["turn", "--joint", "right_knee", "--bend", 40],
        ["length", "--bone", "*_shin", "--scale", 1.2],
        ["swap", "DONOR", "--part", "torso"],
    ],
)
def test_each_edit_changes_a_body_picked_by_name(edit, model, strangers, tmp_path):
    jade_reconstruct(model, *strangers, out=tmp_path / "two.npz")
    two = np.load(tmp_path / "two.npz")
    rest = [strangers[1] if each == "DONOR" else each for each in edit[1:]]
    assert (
        command("edit", edit[0], model, f"{tmp_path}/two.npz#{two['names'][0]}", *rest, "--out", tmp_path / "o.npz")
        == 0
    )
    change = np.linalg.norm(np.load(tmp_path / "o.npz")["vertices"] - two["vertices"][:1], axis=2)
    assert 0.01 < change.max() < 0.5


def test_bad_requests_end_in_one_line_and_write_nothing(model, strangers, tmp_path):
    trimesh.creation.icosphere(2).export(ball := tmp_path / "ball.ply")
    (tmp_path / "out.gif").write_text("mine")
    requests = {
        "ball.ply": ["reconstruct", model, ball],
        "no joint": ["edit", "move", model, strangers[0], "--joint", "tail"],
        "no body named": ["edit", "turn", model, f"{strangers[0]}#nobody", "--joint", "head"],
        "pick one": ["edit", "swap", model, strangers[0].parent, strangers[0].parents[1], "--part", "head"],
        "did not write it": ["edit", "interpolate", model, *strangers],
        "did you mean": ["train", "--set", "cascade.step=3"],
    }
    for cause, request in requests.items():
        message = command(*request, "--out", tmp_path / "out.npz")
        assert cause in message and "\n" not in message
    assert sorted(file.name for file in tmp_path.iterdir()) == ["ball.ply", "out.gif"]
