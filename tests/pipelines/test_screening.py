"""The surface stages and repair, on a finished run."""

from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
from breaking import ARMS, broken_bodies
from scipy.optimize import minimize
from surface import through_chest

from bodysmith.body.skeleton import Joint
from bodysmith.errors import InputError
from bodysmith.formats.pools import codes_to_table
from bodysmith.generators.generator import Generator
from bodysmith.pipelines import evaluate, generate, screen
from bodysmith.study.drawing import Source
from bodysmith.study.repairing import repair_codes


def save(file, run, vertices):
    np.savez(file, vertices=np.float32(vertices), faces=run.rig.faces, names=np.arange(len(vertices)).astype(str))
    return file


def rms_mm(moves):
    return 1000 * np.sqrt(np.square(moves).sum(-1).mean(-1))


def codes_of(table):
    return np.stack(table["code"].to_numpy())


def test_strangers_pass_the_surface_stages_and_damaged_ones_do_not(run, run_folder, tmp_path):
    real = run.held_out.load()
    damaged = [
        through_chest(run.rig, real[0], ARMS[0]),
        real[0] + np.random.default_rng(0).normal(0, 2e-3, real[0].shape),
    ]
    pool = save(tmp_path / "pool.npz", run, [*real, 1.2 * real[0], *damaged])
    figures = screen(run_folder, pool, out=tmp_path / "verdicts", surface=True)
    assert pq.read_table(tmp_path / "verdicts")["stage"].to_pylist() == [None] * (len(real) + 1) + [
        "intersection",
        "strain",
    ]
    assert figures["acceptance"] == 1 and figures["surface"]["rejected"] == {"strain": 1, "intersection": 1}


def test_generate_drops_and_counts_what_screen_rejects_in_any_format(run_folder, tmp_path):
    made = generate(run_folder, 60, out=tmp_path / "made.npz", arm="gpca")
    pooled = generate(run_folder, 60, out=tmp_path / "made", format="parquet", arm="gpca")
    assert replace(pooled, out=made.out) == made and made.dropped["strain"] > 0
    ids = np.load(tmp_path / "made.npz")["id"].tolist()
    assert pq.read_table(tmp_path / "made")["id"].to_pylist() == ids

    generate(run_folder, candidates=made.drawn, out=tmp_path / "raw", arm="gpca", unscreened=True)
    figures, verdicts = (
        screen(run_folder, tmp_path / "raw", out=tmp_path / "v", surface=True),
        pq.read_table(tmp_path / "v"),
    )
    assert figures["acceptance"] == pytest.approx(made.acceptance, abs=2 / made.drawn)
    assert set(ids) <= set(verdicts.filter(verdicts["accepted"])["id"].to_pylist())
    assert figures["surface"]["accepted"] <= 64  # generate keeps a margin


def test_an_arm_that_never_passes_a_stage_is_told_the_stage_and_the_flag(run, monkeypatch):
    monkeypatch.setattr("bodysmith.study.drawing.LATE_PATIENCE", 10)
    impaled = through_chest(run.rig, run.held_out.load()[0], ARMS[0]).astype(np.float32)
    space = replace(run.space, mean=impaled, basis=0 * run.space.basis)
    source = Source(run, Generator(space, lambda rng, ids: np.zeros((len(ids), space.dimension))), 0, screened=True)
    assert len(next(source.first(1))) == 1
    with pytest.raises(InputError, match="intersection stage; --no-surface"):
        list(replace(source, surface=True).first(1))


def test_a_repair_is_as_short_as_slsqp_finds(run):
    rule, codes = run.verifier.calibration, run.generator("dpca").draw(0, 0)[1]
    codes = codes[~run.verifier.judge_codes(run.space, codes).accepted][:8]
    millimetre = np.sqrt(len(run.rig.rest)) / 1000
    for code, distance in zip(codes, repair_codes(run, run.space, codes)[1], strict=True):

        def slack(move, code=code):
            body = run.space.decode((code + millimetre * move)[None])
            z = (run.verifier.mesh_features(body)[0] - rule.mean) / rule.sigma
            return np.r_[0.995 * rule.limit - z, 0.995 * rule.limit + z]

        least = minimize(
            lambda x: x @ x, np.zeros(len(code)), constraints={"type": "ineq", "fun": slack}, method="SLSQP", tol=1e-4
        )
        assert least.success and distance == pytest.approx(np.sqrt(least.fun), rel=0.03, abs=0.03)


def test_a_repaired_pool_passes_and_never_counts_as_raw(run, run_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("bodysmith.study.screening.SLOW_ROWS", 70)
    codes = run.generator("dpca").draw(1, 0)[1][:200]
    codes[3] = np.nan
    pq.write_table(codes_to_table(np.arange(200), codes, run.space.fingerprint), tmp_path / "pool.parquet")
    plain = screen(run_folder, tmp_path / "pool.parquet", out=tmp_path / "v")
    before = pq.read_table(tmp_path / "v")
    figures = screen(run_folder, tmp_path / "pool.parquet", out=tmp_path / "v", repair=True, format="npz")
    verdicts, repaired = pq.read_table(tmp_path / "v"), pq.read_table(tmp_path / "v/_repaired")
    assert figures["acceptance"] == plain["acceptance"] and verdicts["accepted"].equals(before["accepted"])
    assert len(repaired) >= 0.9 * (200 - plain["accepted"]) > 10 and not verdicts["repaired"][3].as_py()

    ids, bodies = repaired["id"].to_numpy(), np.load(tmp_path / "v/_repaired.npz")["vertices"]
    np.testing.assert_allclose(bodies, run.space.decode(codes_of(repaired)), atol=1e-5)
    np.testing.assert_allclose(
        verdicts["repair_mm"].take(ids), rms_mm(bodies - run.space.decode(codes[ids])), atol=0.01
    )
    for name in ("_repaired", "_repaired.npz"):
        again = screen(run_folder, tmp_path / "v" / name, out=tmp_path / "again")
        assert again["accepted"] == len(ids) and again["acceptance"] is None and "repaired" in again["note"]
    assert evaluate(run_folder, tmp_path / "v/_repaired")["eauc"] is None
    with pytest.raises(InputError, match="another --out"):
        screen(run_folder, tmp_path / "v/_repaired", out=tmp_path / "v")


def test_a_mesh_is_repaired_smoothly_where_it_lies(run, run_folder, tmp_path):
    real = run.held_out.spread(2).load()
    broken = np.concatenate(list(broken_bodies(run.rig, real).values()))
    pool = save(tmp_path / "pool.npz", run, 1000 * broken + [5000, 0, 0])  # millimetres, off to one side
    figures = screen(run_folder, pool, out=tmp_path / "v", repair=True)
    with pytest.raises(InputError, match="--overwrite"):
        screen(run_folder, pool, out=tmp_path / "v")
    repaired = np.load(figures["repair"]["out"])
    assert figures["repair"]["repaired"] == figures["n"] - figures["accepted"] >= 4
    assert screen(run_folder, figures["repair"]["out"], out=tmp_path / "again")["accepted"] == len(repaired["id"])

    moves = (repaired["vertices"] - [5000, 0, 0]) / 1000 - broken[repaired["id"]]
    np.testing.assert_allclose(repaired["repair_mm"], rms_mm(moves), atol=0.01)
    assert (repaired["repair_mm"] < rms_mm(broken - np.tile(real, (3, 1, 1)))[repaired["id"]]).all()
    assert np.median(np.abs(moves[:, run.rig.parts == Joint.SPINE2])) < 1e-4
    mesh = trimesh.Trimesh(real[0], run.rig.faces, process=False)
    around = trimesh.smoothing.laplacian_calculation(mesh)
    for move in moves:  # at a spike, a vertex would move and its neighbours would not
        assert np.linalg.norm(move - around @ move, axis=1).max() < 0.25 * np.linalg.norm(move, axis=1).max()


def test_codes_of_another_space_are_repaired_in_that_space(run, run_folder, tmp_path):
    space, codes = run.arm_space("articulated"), run.generator("articulated").draw(0, 0)[1][:20]
    codes[:, space.shape] *= 2
    codes = codes[~run.verifier.judge_codes(space, codes).accepted][:1]
    repaired, distances = repair_codes(run, space, codes)
    moves = space.decode(repaired) - space.decode(codes)
    assert run.verifier.judge_codes(space, repaired).accepted.all()
    assert distances == pytest.approx(rms_mm(moves - moves.mean(1)), abs=0.01) and distances < 20

    generate(run_folder, 2, out=tmp_path / "pool", format="parquet", arm="jitter")
    with pytest.raises(InputError, match="as meshes"):
        screen(run_folder, tmp_path / "pool", out=tmp_path / "v", repair=True)
