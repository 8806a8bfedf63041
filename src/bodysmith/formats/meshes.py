"""Any one mesh file, by its suffix.

The parsers are our own because general loaders split and reorder vertices at seams and materials, and parse
again the faces that every registered mesh repeats.
"""

import codecs

import numpy as np

from bodysmith.formats.glb import parse_glb
from bodysmith.formats.mesh import MAX_BYTES, MAX_VERTICES, Malformed, Mesh, blame, check_faces, check_limit
from bodysmith.formats.obj import parse_obj
from bodysmith.formats.off import parse_off
from bodysmith.formats.ply import parse_ply
from bodysmith.formats.stl import parse_stl
from bodysmith.store.location import Location

PARSERS = {"ply": parse_ply, "obj": parse_obj, "off": parse_off, "stl": parse_stl, "glb": parse_glb}


def suffix_of(file: Location) -> str:
    """In lower case, without the dot."""
    stem, _, suffix = file.name.rpartition(".")
    return suffix.lower() if stem else ""


def read_whole(file: Location) -> bytes:
    with blame(file), file.reader() as stream:
        check_limit(stream.size(), MAX_BYTES, "bytes")
        return bytes(stream.read())


def read_mesh(file: Location) -> Mesh:
    """The file's vertices in its own order, and its faces as triangles."""
    with blame(file):
        return parse_mesh(read_whole(file), suffix_of(file))


def parse_mesh(data: bytes, suffix: str) -> Mesh:
    if not data:
        raise Malformed("is empty")
    mesh = PARSERS[suffix](data.removeprefix(codecs.BOM_UTF8))
    if len(mesh.vertices) != mesh.faces.size:  # loose triangles are held to the limit on faces
        check_limit(len(mesh.vertices), MAX_VERTICES, "vertices")
    faces = check_faces(mesh.faces, len(mesh.vertices))
    if not np.abs(mesh.vertices).max(initial=0) < np.finfo(np.float32).max:
        raise Malformed("has a coordinate that is NaN or infinite")
    return Mesh(mesh.vertices.astype(np.result_type(mesh.vertices, np.float32), copy=False), faces)
