import numpy as np
import pytest

from bodysmith.errors import InputError
from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.store.bodies import open_bodies, store_bodies
from bodysmith.store.fingerprint import fingerprint
from bodysmith.store.location import Location
from bodysmith.store.ownership import MARKER, claim_folder
from bodysmith.store.stage import Stage


def test_stored_bodies_read_back_in_any_order_and_only_missing_shards_are_redone(tmp_path):
    vertices = np.random.default_rng(0).normal(size=(600, 7, 3)).astype(np.float32)
    bodies, stage = arrays_to_bodies(vertices, np.array([[0, 1, 2]])), Stage(Location.of(tmp_path), "f")
    store_bodies(stage, bodies)
    (tmp_path / "000001.npy").unlink()
    before = (tmp_path / "000000.npy").stat().st_mtime_ns
    store_bodies(stage, bodies)
    rows = np.array([599, 0, 256, 255, 256])
    np.testing.assert_array_equal(open_bodies(stage).read(rows), vertices[rows])
    assert fingerprint(open_bodies(stage)) == fingerprint(bodies)
    assert (tmp_path / "000000.npy").stat().st_mtime_ns == before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    file = Location.of(tmp_path / "a")
    file.write(b"old")
    with pytest.raises(KeyboardInterrupt), file.writer() as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert file.read() == b"old" and file.parent.names() == ["a"]


def test_fingerprints_tell_contents_apart():
    values = [(1, 2), (12,), ((1,), 2), ("1", 2), np.zeros(2), np.zeros((2, 1)), {"a": 1}, {"a": 2}, None]
    assert len({fingerprint(value) for value in values}) == len(values)


def test_a_folder_with_other_files_is_refused_untouched(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match=r"thesis\.tex"), claim_folder(Location.of(tmp_path), "pool"):
        pass
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_new_fingerprint_replaces_only_the_jobs_own_files(tmp_path):
    folder = Location.of(tmp_path)
    with claim_folder(folder, "pool", "one") as stage:
        stage.shard(0, ".x").write(b"")
        stage.finish()
        with pytest.raises(InputError, match="another job"), claim_folder(folder, "pool", "one"):
            pass
    (tmp_path / "notes").write_text("mine")
    with claim_folder(folder, "pool", "one", own=r"\d+\.x") as stage:
        assert stage.done and stage.missing(2, ".x") == [1]
    with pytest.raises(InputError, match="--overwrite"), claim_folder(folder, "pool", "two", overwrite=False):
        pass
    with claim_folder(folder, "pool", "two", own=r"\d+\.x") as stage:
        assert not stage.done and stage.missing(2, ".x") == [0, 1]
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(("marker", "cause"), [('{"format": 99}', "newer"), ('{"format": 1, "kind": "run"}', "run")])
def test_newer_formats_and_other_kinds_are_refused(tmp_path, marker, cause):
    (tmp_path / MARKER).write_text(marker)
    with pytest.raises(InputError, match=cause), claim_folder(Location.of(tmp_path), "pool"):
        pass
