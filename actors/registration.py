"""One scan, from its file to its registered body and its picture."""

from dataclasses import replace

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.orientation import upright
from bodysmith.datasets.loading import bring_near
from bodysmith.datasets.units import find_units
from bodysmith.errors import InputError
from bodysmith.formats.meshes import read_mesh
from bodysmith.geometry.rigid import transform
from bodysmith.registration.cleaning import clean
from bodysmith.registration.method import Method
from bodysmith.registration.outcome import Outcome
from bodysmith.registration.quality import Quality
from bodysmith.registration.scans import Registration, register_scan
from bodysmith.registration.surface import Surface, vertex_areas
from bodysmith.registration.template import Template
from bodysmith.report.registration import scan_picture
from bodysmith.store.location import Location

# A scan can be anything, and one that breaks the numerics must not end the job. InputError is a ValueError.
FAILURES = (ArithmeticError, LookupError, RuntimeError, ValueError)
NO_MEMORY = "needs more memory than was free"


def register_file(file: Location, units: str | None, template: Template, method: Method) -> Outcome:
    """Units are found once the floor is gone, and no up axis is needed, so each file stands alone."""
    scan = None
    try:
        mesh = read_mesh(file)
        (vertices,), (origin,) = bring_near(mesh.vertices[None])
        scan = clean(vertices, mesh.faces)
        size = np.sqrt(vertex_areas(scan.vertices, scan.faces).sum(keepdims=True))
        metres = find_units(size, units, lambda _: str(file))[0]
        scan = scan.moved(metres * scan.vertices)
        if len(vertices) == len(template.rig.rest) and np.array_equal(mesh.faces, template.rig.faces):
            found = Registration(metres * vertices, Quality(0.0, 0.0, 0.0, ""))
        else:
            found = register_scan(scan, template, method)
        to_input = np.diag([1 / metres] * 3 + [1.0])
        to_input[:3, 3] = origin
        return describe(scan, found, template, to_input)
    except MemoryError:
        return Outcome.failure(NO_MEMORY)
    except FAILURES as error:
        cause = str(error) if isinstance(error, InputError) else f"could not be fitted ({str(error)[:200]})"
        failure = Outcome.failure(cause.removeprefix(f"{file}: "))
        return replace(failure, picture=scan_picture(scan.vertices, scan.faces)) if scan else failure


def describe(scan: Surface, found: Registration, template: Template, to_input: Floats) -> Outcome:
    """With the body stood upright on y = 0. `to_input` (4, 4) takes the scan to its file's coordinates."""
    joints, standing = template.rig.joints(found.vertices.astype(np.float64)), np.eye(4)
    standing[:3, :3] = upright(joints)
    standing[:3, 3] = -standing[:3, :3] @ joints[0]
    standing[1, 3] = -(found.vertices @ standing[1, :3]).min()
    body = transform(found.vertices, standing).astype(np.float32)
    picture = scan_picture(transform(scan.vertices, standing), scan.faces, template.rig, body)
    return Outcome(found.quality, picture, body, to_input @ np.linalg.inv(standing))
