"""Either autoencoder as a space of flat codes: for each joint, its position and then its features."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.body.rig import Rig
from bodysmith.generators.generator import Model
from bodysmith.geometry.rigid import fit_rigid, transform
from bodysmith.jade.latents import Autoencoder, Latents
from bodysmith.store.fingerprint import fingerprint

KIND = "jade"
# Each offers `fit` and `load`. They are imported on demand: torch is slow to load.
AUTOENCODERS = {"skinning": "bodysmith.jade.skinned", "published": "bodysmith.jade.published"}


@dataclass(frozen=True)
class JadeSpace:
    model: Model
    rig: Rig
    autoencoder: Autoencoder

    @property
    def dimension(self) -> int:
        return 24 * (3 + int(self.model.settings["settings"]["features"]))

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.model)

    def centre(self, vertices: Floats) -> tuple[Floats, Floats]:
        """Vertices (n, V, 3) in any position as the autoencoder takes them, and the motions (n, 4, 4) back."""
        motions = fit_rigid(vertices, self.model.tensors["jade.template"])
        motions[:, :3, 3] = -np.matvec(motions[:, :3, :3], self.rig.joints(vertices)[:, 0])
        return transform(vertices, motions), np.linalg.inv(motions)

    def encode(self, vertices: Floats) -> Floats:
        return latents_to_codes(self.autoencoder.encode(self.centre(vertices)[0]))

    def decode(self, codes: Floats) -> Floats:
        """With the pelvis where the template's is, so that the body stands about on the floor."""
        if not len(codes):
            return np.empty((0, *self.rig.rest.shape), np.float32)
        placing = np.eye(4)
        placing[:3, 3] = self.rig.joints(self.model.tensors["jade.template"])[0]
        finite = np.isfinite(codes).all(1, keepdims=True)
        vertices = transform(self.autoencoder.decode(codes_to_latents(np.where(finite, codes, 0))), placing)
        vertices[~finite.ravel()] = np.nan  # for the verifier to reject
        return vertices

    def reconstruct(self, vertices: Floats) -> Floats:
        """Vertices (n, V, 3) encoded and decoded, where they were."""
        centred, back = self.centre(vertices)
        return transform(self.autoencoder.decode(self.autoencoder.encode(centred)), back)


def latents_to_codes(latents: Latents) -> Floats:
    joined = np.concatenate([latents.extrinsics, latents.intrinsics], 2, dtype=np.float32)
    return joined.reshape(len(joined), -1)


def codes_to_latents(codes: Floats) -> Latents:
    tokens = codes.reshape(len(codes), 24, -1)
    return Latents(tokens[..., :3], tokens[..., 3:])


def autoencoder_module(kind: str) -> ModuleType:
    return import_module(AUTOENCODERS[kind])


def autoencoder_to_model(autoencoder: Model, template: Floats) -> Model:
    """A fitted autoencoder, with the template (V, 3) that its bodies were aligned to, as `load_space` takes it."""
    settings = {"autoencoder": autoencoder.kind, "settings": autoencoder.settings}
    return Model(KIND, settings, autoencoder.tensors | {"jade.template": template})


def load_space(model: Model, rig: Rig, device: str = "cpu") -> JadeSpace:
    kind = model.settings["autoencoder"]
    own = {name: tensor for name, tensor in model.tensors.items() if name != "jade.template"}
    return JadeSpace(
        model, rig, autoencoder_module(kind).load(Model(kind, model.settings["settings"], own), rig, device)
    )
