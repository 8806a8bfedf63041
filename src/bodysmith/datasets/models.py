"""Picking from the user's body models, and posing them for AMASS recordings."""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from bodysmith.arrays import Floats, Ints
from bodysmith.datasets.discovery import list_folder
from bodysmith.datasets.spool import Read, Spool
from bodysmith.errors import InputError
from bodysmith.formats.amass import Recording
from bodysmith.formats.mesh import blame
from bodysmith.formats.meshes import suffix_of
from bodysmith.formats.smpl import FAMILIES, Smpl, read_smpl
from bodysmith.store.location import Location

GENDERS = {"female": "female", "f": "female", "male": "male", "m": "male", "neutral": "neutral"}
MAX_DEPTH = 4


class Models:
    """The file or the folder that --body-model names. A model is read when it is first wanted."""

    def __init__(self, where: str) -> None:
        with blame(where):
            self.root = Location.of(where)
            if not (self.root.is_file() or self.root.is_folder()):
                raise InputError(f"{where}: no such file or folder (--body-model)")
        files = [self.root] if self.root.is_file() else list(_model_files(self.root, MAX_DEPTH))
        # A download holds other files too, such as hand models; only those that name a gender are bodies.
        self.files = sorted([file for file in files if _gender_of(file)] or files, key=suffix_of)
        if not self.files:
            raise InputError(f"{where}: holds no .npz or .pkl model (--body-model)")
        self.notes: dict[str, None] = {}
        self._read = cache(lambda number: read_smpl(self.files[number]))
        self._motions: dict[int, Spool] = {}

    def for_mesh(self, vertex_count: int) -> tuple[str, Smpl]:
        """A model with this many vertices if there is one, the neutral for choice, and its file's name."""
        order = sorted(range(len(self.files)), key=lambda number: _gender_of(self.files[number]) != "neutral")
        number = next((each for each in order if len(self._read(each).template) == vertex_count), order[0])
        return str(self.files[number]), self._read(number)

    def for_recording(self, file: Location, recording: Recording) -> Smpl:
        """The model of the recording's gender and family, or else the nearest, with a note that says so."""
        genders = [_gender_of(each) for each in self.files]
        numbers = [number for number, gender in enumerate(genders) if gender == recording.gender]
        numbers += [number for number, gender in enumerate(genders) if gender in ("neutral", None)]
        if not numbers and self.root.is_folder():
            raise InputError(f"{file}: needs a {recording.gender} or neutral model, and {self.root} holds none")
        joints = recording.poses.shape[1] // 3
        numbers = numbers or [0]
        number = next((each for each in numbers if len(self._read(each).parents) == joints), numbers[0])
        model = self._read(number)
        family, wanted = FAMILIES[len(model.parents)], FAMILIES[joints]
        if genders[number] not in (recording.gender, None) or (family == "SMPL-X") != (wanted == "SMPL-X"):
            kind = f"{genders[number] or ''} {family}".strip()
            note = f"{recording.gender} {wanted} recordings were posed with a {kind} model, which changes their shape"
            self.notes[note] = None
        return model

    def pose_later(self, model: Smpl, recording: Recording, frames: Ints) -> tuple[Read, Ints]:
        """A function that poses rows on demand, and the frames' rows. Poses are 1% the size of bodies."""
        motion = np.hstack([recording.translations[frames], recording.poses[frames]])
        if motion.shape[1] not in self._motions:
            self._motions[motion.shape[1]] = Spool(motion.shape[1:])
        spool, betas = self._motions[motion.shape[1]], recording.betas

        def read(rows: Ints) -> Floats:
            values = spool.read(rows)
            if not len(rows):
                return np.empty((0, *model.template.shape), np.float32)
            return model.posed(betas, values[:, 3:], values[:, :3])

        return read, spool.append(motion)


def _model_files(folder: Location, depth: int) -> Iterator[Location]:
    for child, is_folder in list_folder(folder):
        if child.name.startswith("."):
            continue
        if is_folder and depth:
            yield from _model_files(child, depth - 1)
        elif suffix_of(child) in ("npz", "pkl"):
            yield child


def _gender_of(file: Location) -> str | None:
    """As in SMPLX_FEMALE.npz, basicModel_f_lbs_10_207_0_v1.0.0.pkl or female/model.npz."""
    words = [*re.findall(r"[a-z]+", file.name.lower()), file.parent.name.lower()]
    return next((GENDERS[word] for word in words if word in GENDERS), None)
