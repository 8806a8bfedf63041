from pathlib import Path

import numpy as np
import pytest
import yaml

from bodysmith.pipelines import augment, generate
from bodysmith.study.arms import PAPER
from bodysmith.study.run import load_run

REDUCED = yaml.safe_load((Path(__file__).parents[2] / "docs" / "examples" / "paper-small.yaml").read_text())


def test_the_paper_preset_runs_end_to_end_at_reduced_sizes(scans, tmp_path, capfd):
    metrics = augment(scans, out=tmp_path / "run", **REDUCED)
    run = load_run(tmp_path / "run")
    assert "Estimate: at least" in capfd.readouterr().err
    assert list(metrics["arms"]) == [arm.name for arm in PAPER] and len(metrics["data"]["modes"]["sizes"]) == 6
    assert run.bodies.vertex_count == 48**2 and run.verifier.hulls
    assert metrics["real"]["acceptance_projected"] > 0.8 and metrics["arms"]["dpca"]["acceptance"] > 0.2

    model = run.stage("model-diffusion").summary()
    assert (model["kind"], model["settings"]["steps"]) == ("unet", 20 * 64 // 128)
    assert len(run.stage("model-vae").summary()["validation_losses"]) == 400 * 64 // 128

    joints = run.rig.joints(run.bodies.load()[0])
    assert np.linalg.norm(joints[16] - joints[18]) == pytest.approx(0.27, abs=0.05)
    generate(tmp_path / "run", 3, out=tmp_path / "new.npz", arm="dpca", unscreened=True)
    assert np.load(tmp_path / "new.npz")["vertices"].shape == (3, 48**2, 3)
