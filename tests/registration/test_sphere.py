import igl
import numpy as np
import pytest
import trimesh

from bodysmith.body.model import open_body
from bodysmith.datasets.sample import sample_set
from bodysmith.errors import InputError
from bodysmith.formats.meshes import read_mesh
from bodysmith.registration.sphere import bodies_to_grid, flipped, grid_directions, grid_faces, parameterise
from bodysmith.store.location import Location


def volume(vertices, faces):
    return trimesh.Trimesh(vertices, faces, process=False).volume


def solid_angle(sphere, faces):
    a, b, c = sphere[faces].swapaxes(0, 1)
    return 2 * np.arctan2(np.linalg.det(sphere[faces]), 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a)).sum()


def egg():
    ball = trimesh.creation.icosphere(3)
    return ball.vertices * [1, 1.8, 0.7] + [0, 0.3, 0] * ball.vertices[:, :1] ** 2, np.array(ball.faces)


def check_default_map(vertices, faces):
    mapped = parameterise(vertices, faces)
    assert not len(flipped(mapped.sphere, faces))
    assert solid_angle(mapped.sphere, faces) == pytest.approx(4 * np.pi)  # it covers the sphere once
    points = mapped.sample(grid_directions(256))
    assert volume(points, grid_faces(points)) == pytest.approx(volume(vertices, faces), rel=0.01)


def test_the_default_map_keeps_a_body():
    check_default_map(open_body().template, open_body().faces)


def test_the_default_map_keeps_a_real_scan(faust):
    mesh = read_mesh(Location.of(faust / "scans/person1/pose7.ply"))
    check_default_map(mesh.vertices, mesh.faces)


def test_a_tetrahedron_needs_no_collapse():
    faces = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    assert not len(flipped(parameterise(np.vstack([np.zeros(3), np.eye(3)]), faces).sphere, faces))


def test_the_conformal_map_keeps_angles():
    vertices, faces = egg()

    def distortion(kind):
        sphere = parameterise(vertices, faces, kind).sphere
        assert not len(flipped(sphere, faces))
        return np.degrees(np.abs(igl.internal_angles(sphere, faces) - igl.internal_angles(vertices, faces)).mean())

    assert distortion("conformal") < 2 < 8 < distortion("tutte")


def test_the_tutte_map_puts_each_vertex_amid_its_neighbours():
    vertices, faces = egg()
    sphere = parameterise(vertices, faces, "tutte").sphere
    means = igl.adjacency_matrix(faces) @ sphere
    misses = np.linalg.norm(means / np.linalg.norm(means, axis=1, keepdims=True) - sphere, axis=1)
    assert misses.max() < 0.02 * igl.avg_edge_length(sphere, faces)


def test_sampling_at_a_vertex_gives_that_vertex():
    vertices, faces = egg()
    mapped = parameterise(vertices, faces)
    np.testing.assert_allclose(mapped.sample(mapped.sphere), vertices, atol=1e-9)


def test_bodies_on_the_grid_are_closed_and_as_large():
    bodies = sample_set().spread(2)
    grid = bodies_to_grid(bodies, open_body().template)
    assert grid.load().shape == (2, 256**2, 3)
    assert trimesh.Trimesh(grid.load()[0], grid.faces, process=False).is_volume
    for before, after in zip(bodies.load(), grid.load(), strict=True):
        assert volume(after, grid.faces) == pytest.approx(volume(before, bodies.faces), rel=0.01)


def test_other_surfaces_are_refused():
    vertices, faces = egg()
    torus = trimesh.creation.torus(1, 0.3)
    for mesh, cause in [
        ((vertices, faces[1:]), "holes"),
        ((vertices, np.vstack([faces, faces[:1]])), "non-manifold"),
        ((np.vstack([vertices, vertices + 5]), np.vstack([faces, faces + len(vertices)])), "pieces"),
        ((torus.vertices, torus.faces), "handles"),
    ]:
        with pytest.raises(InputError, match=cause):
            parameterise(*mesh)
