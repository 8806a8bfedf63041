"""The same bodies, saved as users save them, against the clean files."""

import codecs
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import trimesh
from bodyfiles import dressed_obj, glb, npz, obj, off, people, ply, put, split_at_seam, stl, to_quads
from scipy.spatial.transform import Rotation

from bodysmith.body.model import open_body
from bodysmith.body.rigging import model_to_rig
from bodysmith.datasets import loading
from bodysmith.datasets.reader import Unregistered, read_bodies
from bodysmith.datasets.reading import Reading
from bodysmith.errors import InputError
from bodysmith.geometry.rigid import transform
from bodysmith.store.fingerprint import fingerprint

UPRIGHT = Reading(up="y")  # saves the search where the axes are not under test
VERTICES, FACES = people()
NAMES = ["ann/pose2", "ann/pose10", "bob/pose1", "bob/pose3"]
Z_UP = np.float32([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # as `vertices @ Z_UP`


def save(folder, vertices=VERTICES, write=ply, suffix="ply", faces=FACES):
    return put(folder, {f"{name}.{suffix}": write(each, faces) for name, each in zip(NAMES, vertices, strict=True)})


def triangles(faces):
    """As a set, each from its lowest corner, so that only their winding counts."""
    return {tuple(np.roll(face, -face.argmin()).tolist()) for face in faces}


def assert_clean(bodies, tolerance=1e-6):
    np.testing.assert_allclose(bodies.load(), VERTICES, atol=tolerance, rtol=0)
    assert np.array_equal(bodies.faces, FACES) or triangles(bodies.faces) == triangles(FACES)
    assert bodies.names.tolist() == NAMES and bodies.people.tolist() == ["ann", "ann", "bob", "bob"]


def crlf(write):
    return lambda vertices, faces: write(vertices, faces).replace(b"\n", b"\r\n")


def marked(write):
    return lambda vertices, faces: codecs.BOM_UTF8 + write(vertices, faces)


def text_ply(vertices, faces):
    return ply(vertices, faces, "")


def crlf_header(vertices, faces):
    head, end, body = ply(vertices, faces).partition(b"\nend_header\n")
    return (head + end).replace(b"\n", b"\r\n") + body


VARIATIONS = {
    "off": (off, "off"),
    "glb": (glb, "glb"),
    "upper-case suffix": (ply, "PLY"),
    "crlf ply": (crlf(text_ply), "ply"),
    "crlf binary ply": (crlf_header, "ply"),
    "crlf obj": (crlf(obj), "obj"),
    "crlf off": (crlf(off), "off"),
    "marked ply": (marked(text_ply), "ply"),
    "marked obj": (marked(obj), "Obj"),
    "marked off": (marked(off), "off"),
    "seams, normals, groups and materials": (dressed_obj, "obj"),
    "obj split at a seam": (lambda v, f: obj(*split_at_seam(v, f)), "obj"),
    "glb split at a seam": (lambda v, f: glb(*split_at_seam(v, f)), "glb"),
    "quads obj": (lambda v, f: obj(v, to_quads(f)), "obj"),
    "quads ply": (lambda v, f: ply(v, to_quads(f)), "ply"),
    "wound inwards": (lambda v, f: ply(v, f[:, ::-1]), "ply"),
    "millimetres": (lambda v, f: ply(v * 1000, f), "ply"),
    "centimetres": (lambda v, f: ply(v * 100, f), "ply"),
    "inches": (lambda v, f: ply(v / 0.0254, f), "ply"),
}


@pytest.fixture(scope="module")
def rig():
    return model_to_rig(open_body())


def test_clean_files_come_back_exactly_wherever_they_lie(tmp_path):
    dataset = read_bodies([save(tmp_path / "a")])
    assert_clean(dataset.bodies, 0)
    assert (dataset.units, dataset.up, dataset.skipped, dataset.rig) == ("m", "y", (), None)
    elsewhere = read_bodies([save(tmp_path / "b" / "c").as_uri()], UPRIGHT)
    assert fingerprint(elsewhere.bodies) == fingerprint(dataset.bodies)


@pytest.mark.parametrize("variation", VARIATIONS)
def test_a_variation_reads_as_the_clean_files(tmp_path, variation):
    write, suffix = VARIATIONS[variation]
    assert_clean(read_bodies([save(tmp_path, write=write, suffix=suffix)], UPRIGHT).bodies)


def test_units_winding_formats_and_face_order_may_differ_within_a_folder(tmp_path):
    contents = [
        ply(VERTICES[0] * 1000, FACES[:, ::-1]),
        obj(VERTICES[1], FACES[::-1][:, [1, 2, 0]]),
        off(VERTICES[2] / 0.0254, FACES),
        glb(*split_at_seam(VERTICES[3] * 100, FACES)),
    ]
    names = map("{}.{}".format, NAMES, ["ply", "obj", "off", "glb"])
    dataset = read_bodies([put(tmp_path, dict(zip(names, contents, strict=True)))], UPRIGHT)
    assert_clean(dataset.bodies)
    assert dataset.units == "mm (1) and m (1) and in (1) and cm (1)"


@pytest.mark.parametrize(
    ("angles", "up"), [((90, 0, 0), "z"), ((0, 180, 0), "y"), ((0, 90, 180), "-y"), ((0, -90, 90), "-x")]
)
def test_any_up_axis_and_facing(tmp_path, angles, up):
    turned = np.float32(1000 * VERTICES @ Rotation.from_euler("xyz", angles, degrees=True).as_matrix().round().T)
    dataset = read_bodies([save(tmp_path, turned)])
    assert_clean(dataset.bodies)
    assert (dataset.units, dataset.up) == ("mm", up)
    np.testing.assert_allclose(transform(dataset.bodies.load(), dataset.bodies.to_input), turned, atol=1e-3)


@pytest.mark.parametrize("offset", [2.0, 5e6])
def test_an_offset_costs_no_precision(tmp_path, offset):
    moved = VERTICES.astype(float) @ Z_UP + offset
    bodies = read_bodies([save(tmp_path, moved)], Reading(up="+Z")).bodies
    found = bodies.load().astype(float)
    np.testing.assert_allclose(found - found[:, :1], VERTICES - VERTICES[:, :1], atol=1e-6)
    np.testing.assert_allclose(transform(found, bodies.to_input), moved, atol=1e-6, rtol=0)


def test_stray_files_are_passed_over(tmp_path):
    strays = [".DS_Store", "ann/._pose2.ply", "__MACOSX/ann/x.ply", "bob/Thumbs.db", "bob/skin.mtl", "notes.txt"]
    put(save(tmp_path), dict.fromkeys(strays, b"\0\5\26\7") | {"bob/landmarks.npz": npz(rows=[1])})
    (tmp_path / "ann" / "loop").symlink_to(tmp_path)
    dataset = read_bodies([tmp_path], UPRIGHT)
    assert_clean(dataset.bodies)
    assert dataset.skipped == ("bob/landmarks.npz", "bob/skin.mtl", "notes.txt")


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_spaces_and_accents_in_names(tmp_path, form):
    put(tmp_path, {unicodedata.normalize(form, "Zoë Müller/scan #1 [é] 50%.ply"): ply(VERTICES[0], FACES)})
    bodies = read_bodies([tmp_path], Reading(up="y", people=("Zoë *",))).bodies
    assert bodies.names.tolist() == ["Zoë Müller/scan #1 [é] 50%"]
    np.testing.assert_array_equal(bodies.load(), VERTICES[:1])


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("vertices", [VERTICES, np.asfortranarray(VERTICES), VERTICES.astype(">f8") * 100])
def test_the_bodies_archive(tmp_path, monkeypatch, compressed, vertices):
    monkeypatch.setattr(loading, "IN_PLACE_BYTES", 0)
    path = put(tmp_path, {"a.npz": npz(compressed, faces=FACES, vertices=vertices, names=NAMES)}) / "a.npz"
    assert_clean(read_bodies([path], UPRIGHT).bodies)
    some = read_bodies([path], Reading(up="y", people=("bob",))).bodies
    np.testing.assert_allclose(some.load(), VERTICES[2:], atol=1e-6)


def test_threads_read_any_rows(tmp_path):
    put(save(tmp_path / "a"), {"c.npz": npz(vertices=VERTICES[::-1], faces=FACES)})
    bodies, expected = read_bodies([tmp_path / "a"], UPRIGHT).bodies, np.concatenate([VERTICES, VERTICES[::-1]])
    wanted = [np.random.default_rng(seed).integers(8, size=seed % 9) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda rows: np.array_equal(bodies.read(rows), expected[rows]), wanted))


def test_a_child_in_centimetres_is_not_an_adult_in_inches(tmp_path):
    def sized(root_areas):
        areas = [trimesh.Trimesh(each, FACES, process=False).area for each in VERTICES]
        return [save(tmp_path, VERTICES * np.float32(root_areas / np.sqrt(areas))[:, None, None])]

    assert read_bodies(sized([68, 75, 90, 130]), UPRIGHT).units == "cm"
    assert read_bodies(sized([0.5, 1.0, 1.3, 1.9]), UPRIGHT).units == "m"
    for sizes in ([68, 68, 68, 68], [50, 75, 90, 130]):
        with pytest.raises(InputError, match=r"pose2\.ply: could be a small child.*--units cm or --units in"):
            read_bodies(sized(sizes), UPRIGHT)
        bodies = read_bodies([tmp_path], Reading(units="cm", up="y")).bodies
        assert trimesh.Trimesh(bodies.load()[0], FACES).area == pytest.approx((sizes[0] / 100) ** 2, rel=1e-4)


def test_other_units_need_the_option(tmp_path):
    save(tmp_path, VERTICES * 10)
    with pytest.raises(InputError, match=r"pose2\.ply: is not the size of a human.*--units"):
        read_bodies([tmp_path])
    with pytest.raises(InputError, match="not the size of a human body in --units mm"):
        read_bodies([tmp_path], Reading(units="mm"))
    assert_clean(read_bodies([tmp_path], Reading(units="0.1", up="y")).bodies)


SHUFFLE = np.random.default_rng(0).permutation(VERTICES.shape[1])
SWAP = np.arange(VERTICES.shape[1])
SWAP[[VERTICES[0, :, 1].argmin(), VERTICES[0, :, 1].argmax()]] = VERTICES[0, :, 1].argmax(), VERTICES[0, :, 1].argmin()
BAD_FILES = {
    "other faces, so its vertex order": lambda: ply(VERTICES[0][SHUFFLE], np.argsort(SHUFFLE)[FACES]),
    "vertex order differs.*,": lambda: ply(VERTICES[0][SHUFFLE], FACES),
    r"vertex order differs.*: \d\d? of its edges": lambda: ply(VERTICES[0][SWAP], FACES),
    "is mirrored": lambda: ply(VERTICES[0] * [-1, 1, 1], FACES[:, ::-1]),
    "registered to one connectivity": lambda: ply(*trimesh.remesh.subdivide(VERTICES[0], FACES)),
    "cut short": lambda: ply(VERTICES[0], FACES)[:100_000],
    "NaN": lambda: ply(VERTICES[0] * [1, np.nan, 1], FACES),
}


@pytest.mark.parametrize("name", ["aaa.ply", "zzz.ply"])
@pytest.mark.parametrize("cause", BAD_FILES)
def test_one_bad_file_is_named_whether_first_or_last(tmp_path, cause, name):
    with pytest.raises(InputError, match=cause) as refusal:
        read_bodies([put(save(tmp_path), {name: BAD_FILES[cause]()})])
    assert name in str(refusal.value) and "\n" not in str(refusal.value)
    assert isinstance(refusal.value, Unregistered) == cause.startswith(("other", "registered"))


@pytest.mark.parametrize("name", ["aaa.obj", "zzz.obj"])
def test_an_obj_cut_between_faces_is_caught(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: is cut short"):
        read_bodies([put(save(tmp_path), {name: obj(VERTICES[0], FACES[:9000])})])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"vertices": VERTICES * np.array([1, 1, np.nan, 1])[:, None, None]}, r" \('bob/pose1'\): .*NaN"),
        ({"vertices": VERTICES * np.array([1, 1, 1000, 1])[:, None, None]}, r" \('bob/pose1'\): .*size"),
        ({"vertices": VERTICES[0]}, r": has vertices of shape"),
        ({"names": NAMES[:3]}, ": has 4 bodies, but names"),
        ({"faces": FACES + 1}, ": has a face that uses a vertex outside"),
        ({"vertices": VERTICES[:0], "names": []}, ": holds no bodies"),
    ],
)
def test_a_bad_archive(tmp_path, arrays, cause):
    put(tmp_path, {"a.npz": npz(**{"vertices": VERTICES, "faces": FACES, "names": NAMES} | arrays)})
    with pytest.raises(InputError, match=rf"a\.npz{cause}"):
        read_bodies([tmp_path / "a.npz"])


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="holds no bodies"):
        read_bodies([tmp_path])
    with pytest.raises(InputError, match="missing: no such file"):
        read_bodies([save(tmp_path), tmp_path / "missing"])
    with pytest.raises(InputError, match=r"a\.npz: is cut short"):
        read_bodies([put(tmp_path, {"a.npz": npz(vertices=VERTICES, faces=FACES)[:-100]})])


def test_a_ball_is_no_human(tmp_path):
    ball = trimesh.creation.icosphere(3, radius=0.4)
    with pytest.raises(InputError, match=r"ball\.ply: .*human"):
        read_bodies([put(tmp_path, {"ball.ply": ply(np.array(ball.vertices), np.array(ball.faces))})])


def test_open_edges_that_touch_in_one_file_are_not_a_seam(tmp_path):
    touching = VERTICES.copy()
    touching[0, FACES[0, 0]] = touching[0, FACES[0, 1]]
    bodies = read_bodies([save(tmp_path, touching, faces=FACES[1:])], UPRIGHT).bodies
    np.testing.assert_array_equal(bodies.load(), touching)


def test_stl_files_that_weld_alike_are_in_correspondence(tmp_path):
    bodies = read_bodies([save(tmp_path, write=stl, suffix="stl")], UPRIGHT).bodies
    assert bodies.vertex_count == VERTICES.shape[1]
    np.testing.assert_array_equal(bodies.load()[:, bodies.faces], VERTICES[:, FACES])


def test_candidates_may_be_deformed_but_not_in_another_connectivity(tmp_path, rig):
    broken = np.stack([VERTICES[0], VERTICES[1] * 0, VERTICES[2] * [-3, 1, 1], VERTICES[3][SHUFFLE]])
    dataset = read_bodies([save(tmp_path, np.float32(broken * 1000), faces=FACES[:, ::-1])], like=rig)
    np.testing.assert_allclose(dataset.bodies.load(), broken, atol=1e-6)
    assert dataset.units == "mm" and np.array_equal(dataset.bodies.faces, rig.faces)
    with pytest.raises(InputError, match=r"pose2\.ply: .*the run's mesh"):
        read_bodies([save(tmp_path, faces=SHUFFLE[FACES])], like=rig)


def test_real_bodies_in_other_units_and_axes(tmp_path, faust):
    clean = read_bodies([faust / "registered"])
    assert (len(clean.bodies), len(set(clean.bodies.people)), clean.units, clean.up) == (70, 7, "m", "y")
    vertices = clean.bodies.load()
    content = npz(vertices=vertices @ Z_UP / 0.0254, faces=clean.bodies.faces[:, ::-1])
    other = read_bodies([put(tmp_path, {"a.npz": content})])
    assert (other.units, other.up) == ("in", "z") and np.array_equal(other.bodies.faces, clean.bodies.faces)
    np.testing.assert_allclose(other.bodies.load(), vertices, atol=1e-6)


def test_a_mesh_that_cannot_be_opened_is_named_and_a_stray_is_not(tmp_path):
    (save(tmp_path) / "notes-caf\udce9.txt").touch()
    assert_clean(read_bodies([tmp_path], UPRIGHT).bodies)
    (tmp_path / "unfetched.ply").symlink_to("nowhere")
    with pytest.raises(InputError, match=r"unfetched\.ply: is a link"):
        read_bodies([tmp_path], UPRIGHT)
    (tmp_path / "caf\udce9.ply").touch()
    with pytest.raises(InputError, match=r"caf.\.ply: its name is not UTF-8"):
        read_bodies([tmp_path], UPRIGHT)
