"""One calibration that judges a body alike as a mesh and as a code."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.geometry.bodies import Bodies, codes_to_bodies
from bodysmith.geometry.caps import Caps
from bodysmith.geometry.space import Space
from bodysmith.settings import Verification
from bodysmith.shape.pca import Pca
from bodysmith.verifier.compiled import CompiledFeatures, compile_features
from bodysmith.verifier.features import FEATURES, cap_segments, mesh_features
from bodysmith.verifier.verdicts import Calibration, Verdicts, calibrate


@dataclass(frozen=True)
class Verifier:
    rig: Rig
    segments: Caps
    calibration: Calibration
    compiled: CompiledFeatures
    compiled_for: str  # the fingerprint of a space

    def body_features(self, bodies: Bodies) -> Floats:
        """Features (n, 12) of meshes."""
        return _body_features(self.rig, self.segments, bodies)

    def code_features(self, space: Space, codes: Floats) -> Floats:
        """Features (n, 12) of codes, which are decoded only if the verifier is not compiled for their space."""
        if space.fingerprint == self.compiled_for:
            return self.compiled(codes)
        return self.body_features(codes_to_bodies(space, codes, self.rig.faces))

    def judge_meshes(self, vertices: Floats) -> Verdicts:
        return self.calibration.judge(mesh_features(self.rig, self.segments, vertices))

    def judge_codes(self, space: Space, codes: Floats) -> Verdicts:
        return self.calibration.judge(self.code_features(space, codes))


def fit_verifier(rig: Rig, bodies: Bodies, space: Pca, scores: Floats, settings: Verification) -> Verifier:
    """Calibrates on the real bodies both raw and projected, since projection shifts the features."""
    segments = cap_segments(rig)
    compiled = compile_features(rig, segments, space)
    features = np.concatenate([_body_features(rig, segments, bodies), compiled(scores)])
    calibration = calibrate(features, settings.floors, settings.limit)
    return Verifier(rig, segments, calibration, compiled, space.fingerprint)


def _body_features(rig: Rig, segments: Caps, bodies: Bodies) -> Floats:
    blocks = (mesh_features(rig, segments, block) for block in bodies.blocks())
    return np.concatenate([np.empty((0, len(FEATURES))), *blocks])
