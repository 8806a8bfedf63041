import figures
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bodysmith.body.model import open_body
from bodysmith.body.orientation import find_orientation, upright
from bodysmith.errors import InputError


def test_upright_undoes_a_rotation():
    model, turns = open_body(), Rotation.random(5, random_state=0).as_matrix()
    joints = model.joint_regressor @ model.template
    np.testing.assert_allclose(upright(joints), np.eye(3), atol=0.06)
    np.testing.assert_allclose(upright(joints @ turns.mT + 3) @ turns, [upright(joints)] * 5, atol=1e-5)


@pytest.mark.parametrize("pose", ["rest", "seated", "akimbo"])
def test_a_turned_mesh_in_centimetres_is_stood_up(pose):
    vertices, _ = figures.person(np.random.default_rng(0), pose)
    turn = Rotation.random(random_state=len(pose))
    found = Rotation.from_matrix(find_orientation(100 * turn.apply(vertices), open_body().faces))
    assert np.degrees((found * turn).magnitude()) < 8


def test_a_tetrahedron_has_no_orientation():
    with pytest.raises(InputError, match="no human"):
        find_orientation(np.eye(4)[:, :3], np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]))
