import csv
import subprocess
import sys

import numpy as np
import pytest

from bodysmith.anthropometry.measurements import MEASUREMENTS
from bodysmith.datasets.sample import synthetic_people, synthetic_takes
from bodysmith.errors import InputError
from bodysmith.pipelines import measure

WITHOUT_RAY = """
import sys
from bodysmith.pipelines.cli import main
try:
    main()
finally:
    assert not {"ray", "torch"} & set(sys.modules)
"""


def test_posed_people_get_their_standing_heights_from_a_fitted_rig(tmp_path):
    bodies = synthetic_people(8)
    np.savez(tmp_path / "people.npz", vertices=bodies.load(), faces=bodies.faces, names=bodies.names)
    table = measure(tmp_path / "people.npz")
    assert list(table) == ["name", *MEASUREMENTS]
    assert table["name"].tolist() == bodies.names.tolist()
    heights = [100 * np.ptp(take.person.rest[:, 1]) for take in synthetic_takes(8)]
    np.testing.assert_allclose(table["height"], heights, rtol=0.01)


def test_the_command_uses_a_runs_rig_without_ray_or_torch(run_folder, scans):
    command = [sys.executable, "-c", WITHOUT_RAY, "measure", scans / "synthetic0", "--rig", run_folder]
    rows = list(csv.DictReader(subprocess.check_output(command, text=True).splitlines()))
    assert len(rows) == len(list((scans / "synthetic0").iterdir()))
    np.testing.assert_allclose([float(row["height"]) for row in rows], 178, rtol=0.01)


def test_no_data_is_refused():
    with pytest.raises(InputError, match="nothing to measure"):
        measure()


@pytest.mark.parametrize(("spoil", "cause"), [(lambda v: v * [-1, 1, 1], "mirrored"), (lambda v: v[:, ::-1], "order")])
def test_a_runs_rig_refuses_what_only_has_its_faces(run, run_folder, tmp_path, spoil, cause):
    np.savez(tmp_path / "odd.npz", vertices=spoil(run.bodies.spread(1).load()), faces=run.rig.faces, names=["odd"])
    with pytest.raises(InputError, match=f"odd: .*{cause}"):
        measure(tmp_path / "odd.npz", rig=run_folder)
