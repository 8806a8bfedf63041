"""Reading binary glTF 2.0: every triangle in the scene, as one mesh. A rigged mesh is in its bind pose."""

import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bodysmith.arrays import Floats
from bodysmith.formats.mesh import MAX_FACES, Malformed, Mesh, check_faces, check_limit

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
TRIANGLES = 4
COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
MAX_PRIMITIVES = 10_000

Json = dict[str, Any]


def parse_glb(data: bytes) -> Mesh:
    if len(data) < 20 or data[:8] != b"glTF\2\0\0\0":
        raise Malformed("has no glTF 2.0 header")
    total, text_length = struct.unpack_from("<II", data, 8)
    if len(data) < total:
        raise Malformed("is cut short: it is smaller than its header says")
    gltf = json.loads(data[20 : 20 + text_length])
    if used := COMPRESSIONS.intersection(gltf.get("extensionsRequired", ())):
        raise Malformed(f"uses {used.pop()}, which reorders vertices; export it without compression")
    buffer = memoryview(data)[28 + text_length : total]
    points: list[Floats] = []
    faces = []
    spans: dict[tuple[int, int], tuple[int, int]] = {}  # the materials of a mesh may share one vertex list
    vertex_count = face_count = 0
    for number, (node, primitive, matrix) in enumerate(_primitives(gltf), 1):
        check_limit(number, MAX_PRIMITIVES, "primitives")
        if primitive.get("mode", TRIANGLES) != TRIANGLES:
            raise Malformed("holds points, lines or strips; export it as triangles")
        key = node, primitive["attributes"]["POSITION"]
        if key not in spans:
            own = _accessor(gltf, buffer, key[1], 3)
            spans[key] = vertex_count, len(own)
            vertex_count += len(own)
            check_limit(vertex_count, 3 * MAX_FACES, "vertices")
            points.append(own if matrix is None else own @ matrix[:3, :3].T + matrix[:3, 3])
        start, count = spans[key]
        indexed = "indices" in primitive
        corners = _accessor(gltf, buffer, primitive["indices"], 1) if indexed else np.arange(count)
        face_count += len(corners) // 3
        check_limit(face_count, MAX_FACES, "faces")
        triangles = check_faces(corners.reshape(-1, 3), count) + start
        faces.append(triangles[:, ::-1] if matrix is not None and np.linalg.det(matrix) < 0 else triangles)
    if not faces:
        raise Malformed("has no mesh in its scene")
    return Mesh(np.concatenate(points), np.concatenate(faces))


def _primitives(gltf: Json) -> Iterator[tuple[int, Json, Floats | None]]:
    """Each primitive, with its node and that node's place in the scene (None: where it is stored)."""
    roots = gltf["scenes"][gltf.get("scene", 0)].get("nodes", []) if gltf.get("scenes") else []
    waiting: list[tuple[int, Floats | None]] = [(root, None) for root in reversed(roots)]
    seen = set()
    while waiting:
        index, matrix = waiting.pop()
        if index in seen:
            raise Malformed("has nodes that do not form a tree")
        seen.add(index)
        node = gltf["nodes"][index]
        if node.keys() & {"matrix", "translation", "rotation", "scale"}:
            matrix = _node_matrix(node) if matrix is None else matrix @ _node_matrix(node)
        waiting += [(child, matrix) for child in reversed(node.get("children", []))]
        if "mesh" in node:
            for primitive in gltf["meshes"][node["mesh"]]["primitives"]:
                yield index, primitive, None if "skin" in node else matrix


def _node_matrix(node: Json) -> Floats:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    x, y, z, w = node.get("rotation", (0, 0, 0, 1))
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]], float)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _accessor(gltf: Json, buffer: memoryview, index: int, width: int) -> NDArray[Any]:
    accessor = gltf["accessors"][index]
    if "sparse" in accessor or "bufferView" not in accessor:
        raise Malformed("has a sparse accessor, which is not read")
    view = gltf["bufferViews"][accessor["bufferView"]]
    if view["buffer"] != 0 or "uri" in gltf["buffers"][0]:
        raise Malformed("keeps its mesh outside the file; export it as one GLB")
    kind = np.dtype(COMPONENTS[accessor["componentType"]])
    count, stride = accessor["count"], view.get("byteStride", width * kind.itemsize)
    start = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
    end = start + (count - 1) * stride + width * kind.itemsize
    if count < 1 or start < 0 or stride < width * kind.itemsize or end > len(buffer):
        raise Malformed("has an accessor that lies outside its buffer")
    values = np.ndarray((count, width), kind, buffer, start, (stride, kind.itemsize))
    return np.maximum(values / np.iinfo(kind).max, -1) if accessor.get("normalized") else values
