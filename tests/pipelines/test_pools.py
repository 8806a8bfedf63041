"""generate, screen and evaluate, on a finished run."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bodysmith.errors import InputError
from bodysmith.formats import pools
from bodysmith.generators.generator import Generator
from bodysmith.metrics.coverage import compare
from bodysmith.pipelines import distances, evaluate, generate, screen
from bodysmith.pipelines.startup import connect
from bodysmith.shape.srnf import srnf_distances, vertices_to_srnf
from bodysmith.study.drawing import Source


@pytest.fixture(scope="module", autouse=True)
def one_ray(run_folder):
    with connect():
        yield


def verdicts(run_folder, pool, out):
    screen(run_folder, pool, out=out)
    return pq.read_table(out)


@pytest.mark.parametrize("name", ["bodies.npz", "meshes"])
def test_exported_bodies_get_the_verdicts_that_their_codes_got(run_folder, tmp_path, name):
    request = {"arm": "gpca", "unscreened": True, "seed": 4}
    generate(run_folder, 300, out=tmp_path / "codes", format="parquet", **request)
    generate(run_folder, 300, out=tmp_path / name, **request)
    of_codes, of_meshes = (verdicts(run_folder, tmp_path / each, tmp_path / f"of-{each}") for each in ("codes", name))
    assert 0 < of_codes["accepted"].to_numpy().mean() < 1
    for column in ("id", "accepted", "stage", "feature"):
        assert of_meshes[column].to_pylist() == of_codes[column].to_pylist()
    np.testing.assert_allclose(of_meshes["z"], of_codes["z"], rtol=1e-3)


def test_generated_bodies_all_pass_and_a_seed_repeats_them(run_folder, tmp_path):
    for name, count, seed in (("a", 40, 1), ("b", 25, 1), ("c", 25, 2)):
        generate(run_folder, count, out=tmp_path / f"{name}.npz", seed=seed)
    a, b, c = (np.load(tmp_path / f"{name}.npz")["vertices"] for name in "abc")
    assert a.shape[0] == screen(run_folder, tmp_path / "a.npz", out=tmp_path / "verdicts")["accepted"] == 40
    np.testing.assert_allclose(a[:25], b, atol=1e-6)
    assert np.abs(b - c).max() > 0.01


@pytest.mark.parametrize("screened", [True, False])
def test_a_generator_that_copies_the_training_bodies_gives_nothing(run, monkeypatch, screened):
    monkeypatch.setattr("bodysmith.study.drawing.LATE_PATIENCE", 50)
    copier = Generator(run.space, lambda rng, ids: run.real.scores[ids % 2])
    with pytest.raises(InputError, match="copied a training body"):
        list(Source(run, copier, 0, screened=screened).first(1))


def test_evaluate_reproduces_an_arms_figures(run, run_folder, tmp_path):
    expected = run.metrics["arms"]["dpca"]
    generate(run_folder, expected["n"], out=tmp_path / "pool", format="parquet", arm="dpca", unscreened=True)
    figures = evaluate(run_folder, tmp_path / "pool")
    assert (figures["acceptance"], figures["rejected"]) == (expected["acceptance"], expected["rejected"])
    assert figures["cp_auc"] == pytest.approx(expected["cp_auc"], abs=0.1)


def test_evaluate_flags_the_training_scans_as_copies(run_folder, scans):
    figures = evaluate(run_folder, scans / "synthetic0")
    assert figures["copy_rate"] == 1 and "copy_rate" in figures["failed_guards"]


def test_a_plain_pool_is_screened_in_order_once_and_anew_when_it_changes(run, run_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(pools, "PIECE_ROWS", 100)
    for seed in (0, 0, 1):
        codes = run.generator("gpca").draw(seed, 0)[1]
        codes[7] = np.nan
        table = pa.table({"id": np.arange(500) * 3, "code": codes.astype(float).tolist()})
        pq.write_table(table, tmp_path / "pool.parquet", row_group_size=60)
        found = verdicts(run_folder, tmp_path / "pool.parquet", tmp_path / "verdicts")
        assert found["id"].equals(table["id"]) and not found["accepted"][7].as_py()
        assert found["accepted"].to_pylist() == run.verifier.judge_meshes(run.space.decode(codes)).accepted.tolist()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (pools.codes_to_table(np.arange(2), np.zeros((2, 12)), "elsewhere"), "another run"),
        (pa.table({"code": [[0.0] * 5]}), "12 numbers"),
        (pa.table({"scores": [[0.0] * 12]}), "column named code"),
        (pa.table({"code": [[0.0] * 12, None]}), "no code"),
        (None, "not a whole Parquet file"),
    ],
)
def test_a_bad_pool_is_named_and_nothing_is_written(run_folder, tmp_path, table, cause):
    file = tmp_path / "pool.parquet"
    pq.write_table(table, file) if table else file.write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match=rf"pool\.parquet: .*{cause}"):
        screen(run_folder, file, out=tmp_path / "verdicts")
    assert not (tmp_path / "verdicts").exists()


def test_distances_writes_the_matrix_and_the_modes(run, scans, tmp_path):
    found = distances(scans / "synthetic2", scans / "synthetic7", out=tmp_path / "out")
    fields = vertices_to_srnf(run.held_out.load(), run.rig.faces)
    np.testing.assert_allclose(np.load(tmp_path / "out/distances.npy"), srnf_distances(fields, fields), atol=1e-3)
    rows = (tmp_path / "out/modes.csv").read_text().splitlines()
    assert [int(row.split(",")[1]) for row in rows[1:]] == found.modes.labels.tolist()


def test_a_pool_holds_the_same_rows_however_it_is_asked_for(run, run_folder, tmp_path):
    made = generate(run_folder, 6000, out=tmp_path / "n", format="parquet", arm="dpca", surface=False)
    again = generate(run_folder, candidates=made.drawn, out=tmp_path / "candidates", arm="dpca", surface=False)
    assert (again.count, again.acceptance, again.dropped) == (6000, made.acceptance, made.dropped)
    pool = pq.read_table(tmp_path / "n")
    assert len(pool) == 6000 < made.drawn and len(list((tmp_path / "n").glob("*.parquet"))) > 1
    assert pool.equals(pq.read_table(tmp_path / "candidates"))
    streamed = Source(run, run.generator("dpca"), 0, screened=True).first(6000)
    assert pool["id"].to_pylist() == np.concatenate([group.ids for group in streamed]).tolist()
    figures, whole = evaluate(run_folder, tmp_path / "n"), compare(run.real.scores, np.stack(pool["code"].to_numpy()))
    assert figures["acceptance"] == 1 and f"kept 6,000 of {made.drawn:,}" in figures["note"]
    assert figures["whole_pool"]["coverage_radius"]["70"] == whole.coverage_radius(70)
    assert figures["whole_pool"]["novelty_radius"]["70"] == pytest.approx(whole.novelty_radius(70), rel=1.1e-3)


def test_an_unfinished_pool_is_refused_until_it_is_resumed(run_folder, tmp_path):
    generate(run_folder, candidates=12_000, out=tmp_path / "pool", arm="dpca", surface=False)
    whole = pq.read_table(tmp_path / "pool")
    for name in ("_manifest.json", "000001.parquet"):
        (tmp_path / "pool" / name).unlink()
    with pytest.raises(InputError, match="unfinished"):
        evaluate(run_folder, tmp_path / "pool")
    generate(run_folder, candidates=12_000, out=tmp_path / "pool", arm="dpca", surface=False)
    assert pq.read_table(tmp_path / "pool").equals(whole)
