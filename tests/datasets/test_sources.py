"""DFAUST, AMASS and SPRING, on files built to their layouts."""

import h5py
import numpy as np
import pytest
from bodyfiles import amass_arrays, legacy_pickle, npz, obj, people, ply, put, smpl_arrays, write_dfaust
from pyarrow import fs

from bodysmith.body.model import open_body
from bodysmith.datasets.reader import read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.formats import dfaust
from bodysmith.formats.smpl import read_smpl
from bodysmith.geometry.rigid import transform
from bodysmith.store.location import Location

VERTICES, FACES = people()


@pytest.fixture(scope="module")
def registrations(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dfaust")
    women = {"50004_punching": VERTICES, "50004_running_on_spot_bugfix": VERTICES[:1]}
    write_dfaust(folder / "registrations_f.hdf5", FACES, women | {"50020_chicken_wings": VERTICES[1:3]})
    write_dfaust(folder / "registrations_m.hdf5", FACES, {"50002_jumping_jacks": VERTICES[::-1]})
    return folder


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    files = {
        "smplh/female/model.npz": npz(**smpl_arrays(52, 0.9)),
        "smplh/male/model.npz": npz(**smpl_arrays(52, 1.1)),
        "smplx/SMPLX_NEUTRAL.npz": npz(**smpl_arrays(55)),
        "smpl/basicModel_f_lbs_10_207_0_v1.0.0.pkl": legacy_pickle(smpl_arrays(24, shapes=10)),
        "mano/MANO_LEFT.pkl": b"not a body",
    }
    return put(tmp_path_factory.mktemp("models"), files)


def test_dfaust(registrations, monkeypatch):
    monkeypatch.setattr(dfaust, "SLAB_BYTES", 3 * VERTICES[0].nbytes)
    dataset = read_bodies([registrations])
    bodies = dataset.bodies
    np.testing.assert_array_equal(bodies.load(), VERTICES[[0, 1, 2, 3, 0, 1, 2, 3, 2, 1, 0]])
    assert bodies.people.tolist() == ["50004"] * 5 + ["50020"] * 2 + ["50002"] * 4
    assert bodies.names[3:5].tolist() == ["50004_punching/0003", "50004_running_on_spot_bugfix/0000"]
    assert (len(set(bodies.takes)), dataset.units, dataset.up) == (4, "m", "y")


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"subset": "augmentation-dfaust", "stride": 3}, [0, 3, 3, 0]),
        ({"subset": "jade-dfaust-test"}, [1, 2]),
        ({"subset": "jade-dfaust-train", "stride": 4}, [0, 0, 3]),
        ({"people": ("50004",), "motions": ("running*",)}, [0]),
    ],
)
def test_dfaust_selections(registrations, options, rows):
    np.testing.assert_array_equal(
        read_bodies([registrations], Reading(up="y", **options)).bodies.load(), VERTICES[rows]
    )


def test_bad_hdf5(tmp_path, registrations):
    whole = registrations / "registrations_m.hdf5"
    with pytest.raises(InputError, match=r"cut\.hdf5: .*truncated"):
        read_bodies([put(tmp_path, {"cut.hdf5": whole.read_bytes()[:200_000]})])
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["faces"], file["1_a"] = FACES, h5py.ExternalLink(whole, "50002_jumping_jacks")
    with pytest.raises(InputError, match="holds no bodies"):
        read_bodies([tmp_path / "link.h5"])
    with h5py.File(tmp_path / "vast.h5", "w") as file:
        file["faces"] = FACES
        file.create_dataset("1_a", (6890, 3, 10**9), "f4", chunks=(10, 3, 10))
    with pytest.raises(InputError, match=r"vast\.h5: .*limit"):
        read_bodies([tmp_path / "vast.h5"])


def test_more_than_the_disk_can_hold_is_refused_at_once(tmp_path):
    with h5py.File(tmp_path / "vast.h5", "w") as file:
        file["faces"] = FACES
        file.create_dataset("1_a", (4_000_000, 3, 1_000_000), "f4", chunks=(100_000, 3, 1))
    with pytest.raises(InputError, match=r"vast\.h5: needs 44,703\.5 GiB .*TMPDIR"):
        read_bodies([tmp_path])


def test_a_store_that_is_no_local_disk(tmp_path, monkeypatch):
    put(tmp_path / "bucket", {"a/1.ply": ply(VERTICES[0], FACES), "b.npz": npz(vertices=VERTICES[1:2], faces=FACES)})
    write_dfaust(tmp_path / "bucket" / "c.hdf5", FACES, {"50002_hips": VERTICES[2:]})
    store = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    monkeypatch.setattr(Location, "of", lambda uri: Location(store, uri.removeprefix("store://")))
    np.testing.assert_array_equal(read_bodies(["store://bucket"], Reading(up="y")).bodies.load(), VERTICES)


def test_amass_is_posed_by_the_model_of_its_gender_and_family(tmp_path, models):
    recordings = {
        "CMU/01/01_01_poses.npz": (amass_arrays(3, gender=b"female"), "smplh/female/model.npz"),
        "CMU/02/02_01_poses.npz": (amass_arrays(2, gender="b'male'", seed=1), "smplh/male/model.npz"),
        "SFU/5/jog_stageii.npz": (amass_arrays(2, 55, "neutral", 2), "smplx/SMPLX_NEUTRAL.npz"),
    }
    put(tmp_path, {name: npz(**arrays) for name, (arrays, _) in recordings.items()})
    put(tmp_path, dict.fromkeys(["CMU/01/shape.npz", "SFU/5/neutral_stagei.npz"], npz(betas=np.zeros(16))))
    dataset = read_bodies([tmp_path], Reading(body_model=str(models)))
    expected = [
        read_smpl(Location.of(models / model)).posed(*(np.float32(arrays[key]) for key in ("betas", "poses", "trans")))
        for arrays, model in recordings.values()
    ]
    bodies, rows = dataset.bodies, np.array([6, 0, 3, 1, 5, 2, 4])
    np.testing.assert_allclose(
        transform(bodies.read(rows), bodies.to_input[rows]), np.concatenate(expected)[rows], atol=1e-5
    )
    assert bodies.people.tolist() == ["CMU/01"] * 3 + ["CMU/02"] * 2 + ["SFU/5"] * 2
    assert (bodies.names[-1], dataset.up, dataset.notes) == ("SFU/5/jog/0001", "z", ())
    assert dataset.skipped == ("CMU/01/shape.npz", "SFU/5/neutral_stagei.npz")
    joints = dataset.rig.joints(bodies.load())
    assert (joints[:, 15, 1] - joints[:, 0, 1] > 0.4).all()  # heads are above hips


def test_amass_splits_and_a_model_of_another_family(tmp_path, models):
    collections = ("BioMotionLab_NTroje", "BMLrub", "MPI_HDM05", "SSM", "DanceDB")
    put(tmp_path, {f"{name}/1/a_stageii.npz": npz(**amass_arrays(12, 55)) for name in collections})
    dataset = read_bodies([tmp_path], Reading(body_model=str(models / "smpl"), subset="jade-amass-train"))
    assert dataset.bodies.names.tolist() == [f"{name}/1/a/00{tens}0" for name in collections[:2] for tens in "01"]
    assert np.ptp(dataset.bodies.load()[..., 1], axis=1).min() > 1.4
    assert "female SMPL-X recordings were posed with a female SMPL model" in dataset.notes[0]


@pytest.mark.parametrize(
    ("changes", "model", "cause"),
    [
        ({}, None, "--body-model"),
        ({"gender": "male"}, "smpl", "needs a male or neutral model"),
        ({"trans": np.full((5, 3), np.nan)}, "smpl", "NaN"),
        ({"poses": np.zeros((5, 10))}, "smpl", "poses of shape"),
    ],
)
def test_bad_amass(tmp_path, models, changes, model, cause):
    put(tmp_path, {"a_poses.npz": npz(**amass_arrays() | changes)})
    with pytest.raises(InputError, match=rf"a_poses\.npz: .*{cause}"):
        read_bodies([tmp_path], Reading(body_model=model and str(models / model)))


def test_a_body_model_gives_meshes_their_joints_and_parts(tmp_path, registrations, models):
    reading = Reading(body_model=str(models / "smpl"))
    rig, body = read_bodies([registrations], reading).rig, open_body()
    assert np.linalg.norm(rig.joints(body.template) - body.joint_regressor @ body.template, axis=1).max() < 0.01
    assert np.mean(rig.parts == body.skin_weights.argmax(1)) > 0.9
    with pytest.raises(InputError, match=r"a\.ply: is not in the connectivity of .*basicModel_f"):
        read_bodies([put(tmp_path, {"a.ply": ply(VERTICES[0], FACES[1:])})], reading)
    with pytest.raises(InputError, match=r"a\.ply: is a mirror image"):
        read_bodies([put(tmp_path, {"a.ply": ply(VERTICES[0] * [-1, 1, 1], FACES)})], reading)


def test_spring(tmp_path):
    # 12,500 vertices and 25,000 faces, with edges that more than two faces share.
    split = 12_500 - VERTICES.shape[1]
    faces = np.concatenate(
        [
            FACES[split:],
            *(
                np.column_stack([FACES[:split, [a, b]], VERTICES.shape[1] + np.arange(split)])
                for a, b in ((0, 1), (1, 2), (2, 0))
            ),
        ]
    )
    faces = np.concatenate([faces, faces[: 25_000 - len(faces)]])
    vertices = np.concatenate([VERTICES, VERTICES[:, FACES[:split]].mean(2)], axis=1)
    z_up = vertices[..., [0, 2, 1]] * np.float32([1, -1, 1])
    put(tmp_path, {f"SPRING_MALE/mesh/SPRING000{row}.obj": obj(z_up[row], faces) for row in range(4)})
    dataset = read_bodies([tmp_path])
    np.testing.assert_array_equal(dataset.bodies.load(), vertices)
    assert (dataset.bodies.faces.shape, dataset.up) == ((25_000, 3), "z")
    assert dataset.bodies.people.tolist() == [f"SPRING000{row}" for row in range(4)]
