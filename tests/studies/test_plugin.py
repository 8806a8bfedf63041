import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from bodysmith.body.skeleton import Joint
from bodysmith.errors import InputError
from bodysmith.pipelines import augment, evaluate, generate, screen
from bodysmith.plugins import read_plugin
from bodysmith.study.arms import offered_arms
from bodysmith.study.plan import plan_stages
from bodysmith.study.run import load_run

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "plugin.py"


@pytest.fixture(scope="module")
def own(run_folder, scans, tiny_settings, tmp_path_factory):
    """A run of the example's arms, with two seeds."""
    folder = shutil.copytree(run_folder, tmp_path_factory.mktemp("own") / "run")
    settings = tiny_settings | {"pools.neural": 400}
    augment(
        scans, out=folder, hold_out="synthetic[27]", settings=settings, plugin=EXAMPLE, arms="diffusion-blend", seeds=2
    )
    return load_run(folder, EXAMPLE)


def test_the_generator_is_an_arm_and_a_source_for_each_seed(own):
    arms = own.metrics["arms"]
    assert list(arms) == ["blend", "diffusion-blend"] and arms["diffusion-blend"]["augmented_with"] > 100
    first, second = (each["eauc"] for each in arms["blend"]["seeds"])
    assert first != second and arms["blend"]["eauc"] == pytest.approx((first + second) / 2)
    assert list(arms["blend"]["rejected"]) == ["length", "volume", "area", "plugin"]


def test_a_later_command_keeps_the_seeds(own, scans, tiny_settings):
    settings, before = tiny_settings | {"pools.neural": 400}, own.metrics
    assert (
        augment(scans, out=own.folder.path, hold_out="synthetic[27]", settings=settings, plugin=EXAMPLE, arms="blend")
        == before
    )


def test_its_pool_holds_the_users_own_bodies(own, tmp_path):
    generate(own.folder.path, 40, out=tmp_path / "pool", format="parquet", arm="blend", unscreened=True, plugin=EXAMPLE)
    space, seed = own.arm_space("blend"), pq.read_table(tmp_path / "pool")["code"][0].as_py()
    expected = own.plugin.generators["blend"].draw(space.model, np.random.default_rng(np.int64(seed)))
    np.testing.assert_allclose(space.decode(np.float32([seed]))[0], expected, atol=1e-6)
    assert evaluate(own.folder.path, tmp_path / "pool", plugin=EXAMPLE)["n"] == 40


def test_the_feature_rejects_what_the_twelve_pass(own, run, tmp_path):
    body, rig = own.rig.rest, own.rig
    arms = np.isin(rig.parts, [joint for joint in Joint if joint >= Joint.LEFT_SHOULDER or "COLLAR" in joint.name])
    meshes = np.float32([body, body + (arms * np.sign(body[:, 0]))[:, None] * [0.08, 0, 0]])
    np.savez(tmp_path / "two.npz", vertices=meshes, faces=rig.faces, names=["plain", "broad"])
    screen(own.folder.path, tmp_path / "two.npz", out=tmp_path / "verdicts", plugin=EXAMPLE)
    verdicts = pq.read_table(tmp_path / "verdicts")
    assert run.verifier.judge_meshes(meshes).accepted.all()
    assert verdicts["stage"].to_pylist() == [None, "plugin"] and verdicts["feature"][1].as_py() == "shoulders_to_hips"


def test_a_run_never_executes_code_that_it_was_not_given(own, tmp_path):
    with pytest.raises(InputError, match="--plugin"):
        generate(own.folder.path, 1, out=tmp_path / "a.npz")
    (tmp_path / "edited.py").write_text(EXAMPLE.read_text().replace("0.05", "0.06"))
    with pytest.raises(InputError, match="another version"):
        load_run(own.folder.path, tmp_path / "edited.py")


def test_an_edit_of_the_file_redoes_what_it_touches(run, tmp_path):
    def stages(text):
        (tmp_path / "p.py").write_text(text)
        plugin = read_plugin(tmp_path / "p.py")
        return plan_stages("a", "b", None, run.settings, 0, offered_arms(run.settings, own=plugin.generators), plugin)

    text = EXAMPLE.read_text()
    before, after = stages(text), stages(text.replace("[2, 2, 2]", "[1, 1, 1]"))
    assert stages(text.replace("\n", "\r\n")) == before and before["model-vae"] == after["model-vae"]
    assert all(before[name] != after[name] for name in ("verifier", "space-blend", "model-diffusion-blend"))


@pytest.mark.parametrize(
    ("text", "message"),
    [("x = 1", "defines nothing"), ("x = 1\n1 / 0", "p.py, line 2: .*ZeroDivision"), ("def", "Syntax")],
)
def test_a_faulty_file_gives_one_line(tmp_path, text, message):
    (tmp_path / "p.py").write_text(text)
    with pytest.raises(InputError, match=message):
        augment(out=tmp_path / "run", plugin=tmp_path / "p.py")
    assert not (tmp_path / "run").exists()
