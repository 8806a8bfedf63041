"""How often the verifier rejects real strangers, and strangers broken on purpose.

python benchmarks/verifying.py [DATA...]   (the sample set by default)

Each fold fits the rig, the PCA and the calibration without its held-out people.
"""

import sys
from dataclasses import replace

import numpy as np
from breaking import broken_bodies

from bodysmith.body.rigging import fit_rig
from bodysmith.datasets.reading import Reading
from bodysmith.datasets.sample import synthetic_people
from bodysmith.geometry.bodies import Bodies
from bodysmith.pipelines.reference import read_inputs
from bodysmith.settings import Settings
from bodysmith.shape.pca import fit_pca
from bodysmith.shape.template import align_bodies, find_template
from bodysmith.study.split import split_bodies
from bodysmith.verifier.verifier import Verifier, fit_verifier

HELD_OUT = 2  # people a fold


def verifier_of(bodies: Bodies) -> Verifier:
    settings, template = Settings(), find_template(bodies)
    aligned = align_bodies(bodies, template)
    space = fit_pca(aligned, template, settings.shape.components)
    scores = np.concatenate([space.project(block) for block in aligned.blocks()])
    return fit_verifier(fit_rig(bodies, settings.verifier.supervision), aligned, space, scores, settings.verifier)


def main() -> None:
    bodies = read_inputs(sys.argv[1:], Reading(), ()).training
    people = sorted(set(bodies.people.tolist()))
    for first in range(0, len(people), HELD_OUT):
        names = [people[(first + each) % len(people)] for each in range(HELD_OUT)]
        training, held_out = split_bodies(bodies, names)
        verifier = verifier_of(training)
        features = verifier.body_features(held_out)
        rejected = {
            "real": ~verifier.calibration.judge(features).accepted,
            "real, by the paper's rule": ~replace(verifier.calibration, floors=0).judge(features).accepted,
        }
        if not sys.argv[1:]:
            others = verifier.body_features(synthetic_people(200, seed=1000 + first))
            rejected["200 other people"] = ~verifier.calibration.judge(others).accepted
        for fault, meshes in broken_bodies(verifier.geometry.rig, held_out.spread(200).load()).items():
            rejected[fault] = ~verifier.judge_meshes(meshes).accepted
        print(", ".join(names), "rejected:", "; ".join(f"{k} {v.mean():.1%}" for k, v in rejected.items()), flush=True)


if __name__ == "__main__":
    main()
