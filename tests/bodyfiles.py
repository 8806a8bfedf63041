"""Users' files, built to their documented layouts without the code under test."""

import io
import json
import pickle
import struct
from functools import cache

import h5py
import numpy as np
from scipy import sparse

from bodysmith.body.model import open_body
from bodysmith.body.skeleton import PARENTS
from bodysmith.datasets.sample import synthetic_people


@cache
def people(count=4):
    """Vertices (count, V, 3) and faces of synthetic people, in metres with Y up."""
    bodies = synthetic_people(count, seed=3)
    return bodies.load(), bodies.faces


def lines(rows, start=""):
    return "".join(f"{start}{' '.join(map(str, row))}\n" for row in rows)


def counted(polygons):
    return [[len(polygon), *polygon] for polygon in polygons]


def as_lists(polygons):
    return polygons.tolist() if isinstance(polygons, np.ndarray) else polygons


def ply(vertices, polygons, order="<", extras=False):
    """Binary in this byte order, or text if it is empty. `extras` are what scanners and MeshLab add."""
    polygons = as_lists(polygons)
    real = "double" if vertices.dtype == np.float64 else "float"
    layout = {"": "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = ["ply", f"format {layout} 1.0", "comment no end_header here", f"element vertex {len(vertices)}"]
    header += ["property uchar quality"] * extras + [f"property {real} {axis}" for axis in "xyz"]
    header += [f"element face {len(polygons)}", *["property uchar flags"] * extras]
    header += [f"property list uchar int {'vertex_index' if extras else 'vertex_indices'}"]
    header += ["property list uchar float texcoord", "element edge 0", "property int vertex1"] * extras
    points = [[7] * extras + row for row in vertices.tolist()]
    faces = [[1] * extras + row + [2, 0.5, 0.5] * extras for row in counted(polygons)]
    if order:
        body = b"".join(struct.pack(f"{order}{'B' * extras}3{real[0]}", *row) for row in points)
        body += b"".join(
            struct.pack(f"{order}{'B' * extras}B{len(polygon)}i{'B2f' * extras}", *row)
            for polygon, row in zip(polygons, faces, strict=True)
        )
    else:
        body = (lines(points) + lines(faces)).encode()
    return "\n".join([*header, "end_header", ""]).encode() + body


def obj(vertices, polygons):
    return (lines(vertices.tolist(), "v ") + lines([[i + 1 for i in p] for p in as_lists(polygons)], "f ")).encode()


def dressed_obj(vertices, faces):
    """With colours, normals, a texture seam on every edge, and two materials in groups that take turns."""
    text = "# made in C:\\scans\\\nmtllib skin.mtl\no body\n"
    text += lines([[*row, 0.8, 0.6, 0.5] for row in vertices.tolist()], "v  ")
    text += "vt 0 0\nvt 1 0\nvt 0 1\nvn 0 0 1\nvn 0 1 0\n"
    for number, (a, b, c) in enumerate((faces + 1).tolist()):
        if number % 1000 == 0:
            text += f"g part{number}\nusemtl skin{number // 1000 % 2}\ns 1\n"
        text += f"f {a}/1/1 {b}/2/2\t{c}/3/1 \n"
    return text.encode()


def off(vertices, polygons):
    text = f"OFF\n# a comment\n{len(vertices)} {len(polygons)} 0\n\n"
    return (text + lines(vertices.tolist()) + lines(counted(as_lists(polygons)))).encode()


def stl(vertices, faces, text=False):
    if text:
        loops = (lines(corners, "  vertex ") for corners in vertices[faces].tolist())
        facets = "".join(f"facet normal 0 0 0\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
        return f"solid body\n{facets}endsolid body\n".encode()
    rows = np.zeros(len(faces), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    rows["corners"] = vertices[faces]
    return b"solid, though binary".ljust(80) + struct.pack("<I", len(faces)) + rows.tobytes()


def glb(vertices, faces, node=None):
    """Two materials that share one list of positions, interleaved with normals, under a parent `node`."""
    points = np.hstack([vertices, np.ones_like(vertices)]).astype("<f4").tobytes()
    corners, half = faces.astype("<u4").tobytes(), len(faces) // 2
    indices = {"bufferView": 1, "componentType": 5125, "type": "SCALAR"}
    gltf = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], **(node or {})}, {"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": each} for each in (1, 2)]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": len(vertices)},
            indices | {"count": 3 * half},
            indices | {"count": 3 * (len(faces) - half), "byteOffset": 12 * half},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": len(points), "byteStride": 24},
            {"buffer": 0, "byteOffset": len(points), "byteLength": len(corners)},
        ],
        "buffers": [{"byteLength": len(points + corners)}],
    }
    return pack_glb(gltf, points + corners)


def pack_glb(gltf, buffer):
    text = json.dumps(gltf).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I", len(text)) + b"JSON" + text + struct.pack("<I", len(buffer)) + b"BIN\0" + buffer
    return b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks


def to_quads(faces):
    """Neighbouring triangles joined in pairs, with those left over."""
    across = {(a, b): (row, c) for row, f in enumerate(faces.tolist()) for a, b, c in (f, f[1:] + f[:1], f[2:] + f[:2])}
    used, polygons = set(), []
    for row, (a, b, c) in enumerate(faces.tolist()):
        if row not in used:
            other, d = across[a, c]
            polygons.append([a, b, c] if other in used else [a, b, c, d])
            used |= {row, other}
    return polygons


def split_at_seam(vertices, faces):
    """The second half of the faces gets its own copies of the vertices that it shares with the first."""
    half = len(faces) // 2
    shared = np.intersect1d(faces[:half], faces[half:])
    copies = np.arange(len(vertices))
    copies[shared] = len(vertices) + np.arange(len(shared))
    return np.concatenate([vertices, vertices[shared]]), np.concatenate([faces[:half], copies[faces[half:]]])


def put(folder, files):
    """Writes {relative path: bytes}."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def npz(compressed=False, **arrays):
    buffer = io.BytesIO()
    (np.savez_compressed if compressed else np.savez)(buffer, **arrays)
    return buffer.getvalue()


def write_dfaust(path, faces, takes):
    with h5py.File(path, "w") as file:
        file["faces"] = faces.astype(np.uint32)
        for key, frames in takes.items():
            file[key] = frames.transpose(1, 2, 0)
    return path


def smpl_arrays(joints=24, girth=1.0, shapes=16):
    """The open body in the layout of SMPL (24 joints), SMPL-H (52) or SMPL-X (55)."""
    body, parents, rows = open_body(), list(PARENTS), list(range(24))
    weights = body.skin_weights
    if joints > 24:
        parents, rows = parents[:22] + [15] * (joints - 52), rows[:22] + [15] * (joints - 52)
        weights = np.pad(weights[:, :22], [(0, 0), (0, joints - 22)])
        for wrist in (20, 21):
            weights[:, len(parents) + 3] = body.skin_weights[:, wrist + 2]  # the middle finger
            for _ in range(5):
                parents += [wrist, len(parents), len(parents) + 1]
                rows += [wrist + 2] * 3
    bends = np.zeros((len(weights), 3, 9 * (joints - 1)), np.float32)
    bends[::7] = np.random.default_rng(0).normal(0, 1e-3, bends.shape[1:])
    return {
        "v_template": body.template.astype(np.float64) * [girth, 1, girth],
        "shapedirs": body.shape_directions[..., :shapes].astype(np.float64),
        "posedirs": bends,
        "J_regressor": body.joint_regressor[rows].astype(np.float64),
        "weights": weights.astype(np.float64),
        "kintree_table": np.array([parents, range(joints)]).astype(np.uint32),
        "f": body.faces.astype(np.uint32),
    }


class Ch:
    """Pickled as chumpy's array is."""

    def __init__(self, x):
        self.x, self._dirty_vars, self._itr, self._depends_on_deps = x, {"x"}, None, {}


class _Python2(pickle._Pickler):
    """Bytes are strings, and classes have the paths that they had in 2015."""

    dispatch = pickle._Pickler.dispatch | {
        bytes: lambda self, value: self.write(pickle.BINSTRING + struct.pack("<i", len(value)) + value)
    }

    def save_global(self, value, name=None):
        old = {"Ch": "chumpy.ch", "csc_matrix": "scipy.sparse.csc", "_reconstruct": "numpy.core.multiarray"}
        if value.__name__ not in old:
            return super().save_global(value, name)
        return self.write(f"c{old[value.__name__]}\n{value.__name__}\n".encode())


def legacy_pickle(arrays, protocol=2):
    model = arrays | {"shapedirs": Ch(arrays["shapedirs"]), "J_regressor": sparse.csc_matrix(arrays["J_regressor"])}
    buffer = io.BytesIO()
    _Python2(buffer, protocol).dump(model | {"bs_style": b"lbs", "bs_type": b"lrotmin"})
    return buffer.getvalue()


def amass_arrays(frames=5, joints=52, gender="female", seed=0):
    rng = np.random.default_rng(seed)
    poses = rng.normal(0, 0.1, (frames, 3 * joints))
    poses[:, 0] += np.pi / 2  # AMASS is Z up
    rate = "mocap_framerate" if joints == 52 else "mocap_frame_rate"
    shape = {"betas": rng.normal(0, 0.5, 16), "gender": gender, rate: 120.0}
    return {"poses": poses, "trans": rng.normal(0, 1, (frames, 3)), **shape}
