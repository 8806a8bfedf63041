"""One scan into a template's connectivity: an articulated fit finds the anatomy, and wrapping finds the surface."""

from dataclasses import dataclass, replace

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.fitting import fit_body
from bodysmith.body.patches import weld
from bodysmith.errors import InputError
from bodysmith.geometry.bodies import Bodies
from bodysmith.registration.cleaning import clean
from bodysmith.registration.elastic import elastic_distance, refine
from bodysmith.registration.method import Method
from bodysmith.registration.quality import Quality, assess
from bodysmith.registration.sphere import parameterise
from bodysmith.registration.surface import Surface
from bodysmith.registration.template import Template, Tie, open_surface
from bodysmith.registration.wrapping import LOOSE, TIGHT, Side, wrap

VERSION = 1  # of everything that decides a scan's result
LEASH = 0.02  # an adult's metres; see `refine`
EXAMPLES = 3


@dataclass(frozen=True)
class Registration:
    vertices: Floats  # (V, 3) float32, in the scan's coordinates
    quality: Quality


def register_scan(scan: Surface, template: Template, method: Method = Method()) -> Registration:
    """Registers what `clean` gave, in metres. Raises InputError, worded to follow the scan's name, if it cannot."""
    mesh = Surface.of(template.rig.rest, template.rig.faces)
    parts = np.where(template.hidden, -1, template.rig.parts)
    if method.start == "sphere":
        first, second = (parameterise(each.vertices, each.faces, method.sphere_map) for each in (mesh, scan))
        points = elastic_distance(first, second).points
        return Registration(points.astype(np.float32), assess(mesh.moved(points), parts, scan))

    fit = fit_body(scan.vertices, scan.faces)
    centre, scale = fit.joints[0], fit.scale
    target = Side.of(scan.moved((scan.vertices - centre) / scale))
    fitted = open_surface().moved((fit.vertices - centre) / scale)
    points = wrap(fitted, target, LOOSE + TIGHT)
    if method.refine:
        points = wrap(fitted.moved(refine(fitted, fitted.moved(points), leash=LEASH).points), target, TIGHT)
    if template.tie:
        same = weld(template.rig.rest)  # so that seams stay shut
        points = wrap(Surface.of(template.tie.carry(points), same[mesh.faces]), target, TIGHT, template.hidden)[same]
    points = centre + scale * points
    return Registration(points.astype(np.float32), assess(mesh.moved(points), parts, scan, scale, fit.error))


def convert_bodies(bodies: Bodies, template: Template, method: Method = Method()) -> tuple[Bodies, int, Registration]:
    """Bodies of one connectivity in the template's, all through one map, so that they keep their correspondence.

    A few are registered, and the map is that of the best. Its row and its registration come too.
    """
    trials, cause = {}, ""
    for row in np.unique(np.linspace(0, len(bodies) - 1, EXAMPLES).astype(int)).tolist():
        try:
            trials[row] = register_scan(clean(bodies.read(np.array([row]))[0], bodies.faces), template, method)
            cause = trials[row].quality.doubt
        except InputError as error:
            cause = str(error)
    sound = [each for each, trial in trials.items() if not trial.quality.doubt]
    if not sound:
        raise InputError(f"{bodies.names[row]}: {cause}")
    row = min(sound, key=lambda each: trials[each].quality.error)
    tie = Tie.of(trials[row].vertices, template.rig.faces, Surface.of(bodies.read(np.array([row]))[0], bodies.faces))
    vertices = np.array([tie.carry(body).astype(np.float32) for block in bodies.blocks() for body in block])
    converted = replace(bodies, faces=template.rig.faces, vertex_count=vertices.shape[1], read=vertices.__getitem__)
    return converted, row, trials[row]
