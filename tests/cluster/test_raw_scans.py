import csv

import faults
import numpy as np
import trimesh
from rawscans import raw_scan

from bodysmith import pipelines


def test_faulty_scans_become_new_bodies(tiny_settings, tmp_path):
    random = np.random.default_rng(0)
    for number, fault in enumerate([*faults.FAULTS[:6], *[None] * 6]):
        mesh = raw_scan(370 * number)[:2]
        (tmp_path / f"scans/person{number}").mkdir(parents=True)
        vertices, faces, _ = faults.scramble(*(fault(*mesh, random) if fault else mesh), random)
        trimesh.Trimesh(vertices, faces, process=False).export(tmp_path / f"scans/person{number}/scan.ply")
    (tmp_path / "scans/person0/broken.ply").write_bytes(b"ply")

    metrics = pipelines.augment(tmp_path / "scans", out=tmp_path / "run", settings=tiny_settings)
    assert metrics["data"]["bodies"] == 12
    with (tmp_path / "run/scans/scans.csv").open() as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["failed", *["registered"] * 12]
    pipelines.generate(tmp_path / "run", n=3, out=tmp_path / "new.npz")
    assert np.isfinite(np.load(tmp_path / "new.npz")["vertices"]).all()
