import base64
import io
import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bodysmith.errors import InputError
from bodysmith.generators.generator import BLOCK, Generator
from bodysmith.pipelines import rate_make
from bodysmith.pipelines.cli import main
from bodysmith.rating.blinding import blind
from bodysmith.rating.choosing import PAPER_ARMS, choose_arms, choose_samples
from bodysmith.rating.page import draw_views
from bodysmith.study.run import Run

ARMS = ["gpca", "dpca"]


@pytest.fixture(scope="module")
def study(run_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rating")
    return folder, rate_make(run_folder, out=folder, arm=ARMS, count=8).key


def pictures_of(folder):
    return json.loads(re.search(r"const PICTURES = (.*);", (folder / "rate.html").read_text())[1])


def grey(webp):
    return np.asarray(Image.open(io.BytesIO(webp)).convert("L"), float)


def test_the_key_is_balanced_and_tells_the_truth_about_each_picture(run, study):
    folder, key = study
    assert Counter((item.arm, item.accepted) for item in key.items) == {(a, v): 8 for a in ARMS for v in (True, False)}
    pictures = {name: grey(base64.b64decode(uri.partition(",")[2])) for name, uri in pictures_of(folder).items()}
    assert len(pictures) == 32
    for item in key.items[::3]:
        generator = run.generator(item.arm)
        codes = generator.draw(key.arm_seeds[item.arm], item.sample // BLOCK)[1]
        body = generator.space.decode(codes[[item.sample % BLOCK]])
        assert run.verifier.judge_meshes(body).accepted[0] == item.accepted
        drawn = grey(draw_views(body[0], run.rig.faces))
        assert min(pictures, key=lambda name: np.abs(pictures[name] - drawn).mean()) == item.id


def test_the_page_gives_nothing_away(run, study):
    folder, key = study
    pictures = pictures_of(folder)
    assert len({len(uri) for uri in pictures.values()}) == 1
    assert list(pictures) == sorted(pictures) != [item.id for item in key.items]
    assert all(re.fullmatch("[b-df-hj-np-tv-xz]{10}", name) for name in [*pictures, key.study])
    text = re.sub(r'data:image/webp[^"]+', "", (folder / "rate.html").read_text()).lower()
    secrets = [*run.arms, *run.stages.values(), key.seed, *key.arm_seeds.values(), *run.bodies.people, folder]
    assert not [word for word in map(str, [*secrets, "accepted", "rejected", "verifier"]) if word in text]


def test_a_picture_shows_neither_the_size_nor_the_place_of_a_body(run):
    class Elsewhere:
        def decode(self, codes):
            return 1.3 * run.space.decode(codes)[..., [2, 0, 1]] + [5, -1, 2]

    choice = choose_samples(run, "dpca", 1, 5000, 0)
    here, there = (blind(run, [each], 1, 0)[1] for each in (choice, replace(choice, space=Elsewhere())))
    first, second = (grey(draw_views(bodies[min(here)], run.rig.faces)) for bodies in (here, there))
    assert np.abs(first - second).mean() < 0.5 < first.std()
    assert first[[0, -1]].min() > 240 and first[:, ::330].min() > 240  # nothing is cut off


def test_the_default_arms_are_the_papers_and_the_best_and_never_jitter(run):
    assert choose_arms(run, []) == list(dict.fromkeys([*PAPER_ARMS, run.metrics["best"]]))
    with pytest.raises(InputError, match="jitter is real people"):
        choose_arms(run, ["dpca", "jitter"])


def plant(monkeypatch, run, *blocks):
    """Every arm draws these codes over and over, a block from each in turn."""

    def sample(rng, ids):
        return np.resize(blocks[ids[0] // BLOCK % len(blocks)], (BLOCK, run.space.dimension))

    monkeypatch.setattr(Run, "generator", lambda *_: Generator(run.space, sample))


def test_copies_of_training_bodies_and_bodies_without_a_picture_are_never_chosen(run, monkeypatch):
    good = choose_samples(run, "dpca", 3, 5000, 0)
    spoilt = np.vstack([run.real.scores, np.full(run.space.dimension, np.nan)])
    plant(monkeypatch, run, spoilt, np.vstack([good.accepted.codes, good.rejected.codes]))
    choice = choose_samples(run, "dpca", 20, 5000, 0)
    assert choice.count == 20 and min(*choice.accepted.ids, *choice.rejected.ids) >= BLOCK


def test_an_arm_that_rarely_rejects_is_drawn_further_then_cut_on_both_sides_or_left_out(run, monkeypatch):
    good = choose_samples(run, "dpca", 3, 5000, 0)
    plant(
        monkeypatch, run, np.vstack([np.resize(good.accepted.codes, (499, run.space.dimension)), good.rejected.codes])
    )
    assert choose_samples(run, "dpca", 4, 5000, 0).drawn == 4 * BLOCK
    scarce, never = choose_samples(run, "dpca", 4, 1000, 0), choose_samples(run, "gpca", 4, 499, 0)
    key, _ = blind(run, [scarce, never], 4, 0)
    assert [(item.arm, item.accepted) for item in key.items] == [("dpca", True)] * 2 + [("dpca", False)] * 2
    assert key.notes[0].startswith("dpca shows 2 of each kind, not 4: 1,000 draws gave 2 rejected")
    assert key.notes[1].startswith("gpca is left out") and list(key.arm_seeds) == ["dpca"]
    with pytest.raises(InputError, match=r"nothing to rate.*0 rejected"):
        blind(run, [never], 4, 0)


def test_studies_differ_unless_seeded_and_a_key_is_never_lost_by_accident(run_folder, tmp_path, capsys):
    def make(name, **changes):
        return rate_make(run_folder, out=tmp_path / name, arm="dpca", **{"count": 1} | changes).key

    first = make("a")
    assert make("b").study != first.study and make("c", seed=1) == make("d", seed=1)
    page = (tmp_path / "a" / "rate.html").read_bytes()
    (tmp_path / "a" / "rate.html").unlink()
    assert make("a") == first and (tmp_path / "a" / "rate.html").read_bytes() == page
    with pytest.raises(InputError, match="holds another study"):
        make("a", count=2)
    with pytest.raises(InputError, match="--count must be at least 1"):
        make("e", count=0)

    (tmp_path / "a" / "mine.csv").write_text("kept")
    with pytest.raises(SystemExit, match="0"):
        main(["rate", "make", str(run_folder), "--out", str(tmp_path / "a"), "--arm", "gpca", "-n", "1", "--overwrite"])
    assert f"this file alone: {tmp_path}/a/rate.html" in capsys.readouterr().out
    assert "gpca" in (tmp_path / "a" / "key.json").read_text() and (tmp_path / "a" / "mine.csv").exists()
