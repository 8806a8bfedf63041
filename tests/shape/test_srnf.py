import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.shape.srnf import srnf_distances, vertices_to_srnf
from bodysmith.shape.tiles import Tiling, read_strips, write_tile
from bodysmith.store.location import Location
from bodysmith.store.stage import Stage

SPHERE = trimesh.creation.icosphere(4)
POINTS, FACES = np.array(SPHERE.vertices), np.array(SPHERE.faces)


def naive_distance(first, second):
    meshes = [trimesh.Trimesh(points, FACES, process=False) for points in (first, second)]
    p, q = (mesh.face_normals * np.sqrt(mesh.area_faces)[:, None] for mesh in meshes)
    return np.linalg.norm(p - Rotation.align_vectors(p, q)[0].apply(q))


def test_tiles_equal_a_naive_pair_at_a_time(tmp_path):
    rng = np.random.default_rng(0)
    shapes = [POINTS * rng.uniform(0.5, 2, 3) + np.cos(POINTS @ rng.normal(size=(3, 3))) / 5 for _ in range(7)]
    near_duplicates = [shapes[0] * (1 + change) for change in (1e-2, 1e-3, 3e-4)]
    shapes = [*shapes, *near_duplicates, shapes[1] * [-1, 1, 1]]
    vertices = np.array([Rotation.random(rng=rng).apply(shape) for shape in shapes], np.float32)
    bodies, tiling, stage = arrays_to_bodies(vertices, FACES), Tiling(11, 4), Stage(Location.of(tmp_path), "")
    for tile in range(len(tiling)):
        write_tile(stage, bodies, tiling, tile)
    expected = [[naive_distance(first, second) for second in vertices] for first in vertices]
    np.testing.assert_allclose(np.concatenate(list(read_strips(stage, tiling))), expected, rtol=1e-3, atol=1e-6)


def test_two_spheres_have_the_closed_form_and_rigid_motion_is_ignored():
    moved = Rotation.random(rng=1).apply(POINTS) + 2
    distances = srnf_distances(*(vertices_to_srnf(np.array(each), FACES) for each in ([POINTS], [3 * moved, moved])))
    assert distances[0, 0] == pytest.approx(2 * np.sqrt(4 * np.pi), rel=1e-3)
    assert distances[0, 1] < 1e-4
