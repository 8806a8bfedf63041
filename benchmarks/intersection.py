"""Self-intersection beside pymeshlab's: the faces that each picks, and processor time on one core.

python benchmarks/intersection.py [DATA...]   (the sample set by default)
"""

import sys
import time

import numpy as np
import pymeshlab
from timing import seconds

from bodysmith.arrays import Bools, Floats, Ints
from bodysmith.geometry.intersection import build_intersector

BODIES = 100


def meshlab_faces(vertices: Floats, faces: Ints) -> tuple[Bools, float]:
    """What pymeshlab selects in one mesh, and the seconds that its filter alone takes."""
    meshes = pymeshlab.MeshSet()
    meshes.add_mesh(pymeshlab.Mesh(vertices.astype(np.float64), faces))
    started = time.process_time()
    meshes.compute_selection_by_self_intersections_per_face()
    return meshes.current_mesh().face_selection_array(), time.process_time() - started


def main() -> None:
    from bodysmith.datasets.reading import Reading
    from bodysmith.pipelines.reference import read_inputs

    bodies = read_inputs(sys.argv[1:], Reading(), ()).training.spread(BODIES)
    vertices, faces = bodies.load(), bodies.faces
    intersector = build_intersector(faces, vertices[0])
    ours = intersector(vertices)
    theirs, their_times = map(np.array, zip(*(meshlab_faces(body, faces) for body in vertices), strict=True))
    once, each = seconds(lambda: build_intersector(faces, vertices[0])), seconds(lambda: intersector(vertices))
    print(f"{len(bodies)} bodies of {len(faces):,} faces")
    print(f"picked by both {(ours & theirs).sum():,}, by either {(ours | theirs).sum():,}")
    print(f"pymeshlab {1e3 * their_times.mean():.1f} ms a body; ours {1e3 * each / len(bodies):.2f} ms", end="")
    print(f" ({their_times.sum() / each:.0f} times as fast), after {1e3 * once:.0f} ms for the connectivity")


if __name__ == "__main__":
    main()
