import pickle

import numpy as np
import pytest
from bodyfiles import legacy_pickle, npz, put, smpl_arrays
from scipy import sparse

from bodysmith.body.model import open_body
from bodysmith.errors import InputError
from bodysmith.formats.pickles import record_to_array, unpickle
from bodysmith.formats.smpl import read_smpl
from bodysmith.store.location import Location


def read(folder, name, content):
    return read_smpl(Location.of(put(folder, {name: content}) / name))


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_come_out_of_every_protocol(protocol):
    dense = np.arange(12.0).reshape(3, 4) % 5
    forms = [dense, np.asfortranarray(dense), dense.astype(">i4")]
    forms += [kind(dense) for kind in (sparse.csc_matrix, sparse.csr_array, sparse.coo_matrix)]
    for record in unpickle(pickle.dumps(forms, protocol)):
        np.testing.assert_array_equal(record_to_array(record), dense)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("model.pkl", legacy_pickle),
        ("model.pkl", lambda arrays: legacy_pickle(arrays, 1)),
        ("model.pkl", pickle.dumps),
        ("model.npz", lambda arrays: npz(**arrays)),
        ("model.npz", lambda arrays: npz(**arrays | {"J_regressor": sparse.csc_matrix(arrays["J_regressor"])})),
    ],
)
def test_a_model_is_read_without_chumpy(tmp_path, name, write):
    arrays = smpl_arrays()
    model = read(tmp_path, name, write(arrays))
    np.testing.assert_allclose(model.shape_directions, arrays["shapedirs"], atol=1e-7)
    np.testing.assert_allclose(model.joint_regressor, arrays["J_regressor"], atol=1e-7)
    assert model.parents[:4].tolist() == [-1, 0, 0, 0]


def test_a_pickle_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    for name, content in {"a.pkl": pickle.dumps({"f": Trap()}), "a.npz": npz(f=np.array([Trap()]))}.items():
        with pytest.raises(InputError, match=rf"{name}: .*calls _?io\.open"):
            read(tmp_path, name, content)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("joints", [24, 52, 55])
def test_posing_equals_the_smplx_layers(tmp_path, joints):
    import smplx
    import torch

    arrays, rng = smpl_arrays(joints, shapes=10), np.random.default_rng(1)
    betas, poses, shifts = (np.float32(rng.normal(0, 0.3, shape)) for shape in (10, (3, 3 * joints), (3, 3)))
    turns = torch.tensor(poses)
    given = {"betas": torch.tensor(betas).expand(3, -1), "transl": torch.tensor(shifts), "global_orient": turns[:, :3]}
    hands = {
        f"hands_{kind}{side}": np.zeros((45, 45)[: 1 + (kind != "mean")])
        for kind in ("components", "mean")
        for side in "lr"
    }
    extra = hands | {"lmk_faces_idx": np.zeros(1, int), "lmk_bary_coords": np.ones((1, 3))}
    extra["shapedirs"] = np.pad(arrays["shapedirs"], [(0, 0), (0, 0), (0, 10)])  # SMPL-X's expressions
    options = {"batch_size": 3, "use_pca": False, "flat_hand_mean": True, "ext": "npz"}
    given["body_pose"] = turns[:, 3 : 72 if joints == 24 else 66]
    if joints > 24:
        given |= {"left_hand_pose": turns[:, -90:-45], "right_hand_pose": turns[:, -45:]}
    if joints == 55:
        given |= {"jaw_pose": turns[:, 66:69], "leye_pose": turns[:, 69:72], "reye_pose": turns[:, 72:75]}
        layer = smplx.SMPLX(str(put(tmp_path, {"x.npz": npz(**arrays | extra)}) / "x.npz"), **options)
        layer.vertex_joint_selector.extra_joints_idxs.zero_()  # these are vertices of the real SMPL-X
    else:
        kind = smplx.SMPL if joints == 24 else smplx.SMPLH
        layer = kind("", data_struct=smplx.utils.Struct(**arrays | extra), **options)
    posed = read(tmp_path, "model.npz", npz(**arrays)).posed(betas, poses, shifts)
    np.testing.assert_allclose(posed, layer(**given).vertices.detach(), atol=2e-6)


@pytest.mark.parametrize("joints", [52, 55])
def test_fingers_fold_into_the_hands(tmp_path, joints):
    folded = read(tmp_path, "model.npz", npz(**smpl_arrays(joints))).to_body_model()
    np.testing.assert_allclose(folded.skin_weights, open_body().skin_weights, atol=1e-6)
    np.testing.assert_allclose(folded.joint_regressor, open_body().joint_regressor, atol=1e-6)


def test_what_is_no_model_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a\.npz: is no SMPL.* no shapedirs"):
        read(tmp_path, "a.npz", npz(v_template=np.zeros((4, 3))))
    with pytest.raises(InputError, match=r"a\.pkl: is not a pickle, or is cut short"):
        read(tmp_path, "a.pkl", legacy_pickle(smpl_arrays())[:5000])
