"""AMASS recordings: one person's shape, and a pose for each frame, for SMPL-H or SMPL-X. Z is up."""

from dataclasses import dataclass

import numpy as np

from bodysmith.arrays import Floats
from bodysmith.formats.mesh import MAX_FRAMES, Malformed, check_limit
from bodysmith.formats.npz import Archive
from bodysmith.formats.smpl import FAMILIES

MAX_BETAS = 300


@dataclass(frozen=True)
class Recording:
    poses: Floats  # (T, 3J) axis-angle, the root first
    translations: Floats  # (T, 3) metres
    betas: Floats  # (S,)
    gender: str


def count_frames(archive: Archive) -> int | None:
    """None for an archive that is no recording, such as shape.npz or *_stagei.npz."""
    if "poses" not in archive:
        return None
    shape = archive.header("poses").shape
    if len(shape) != 2 or shape[1] not in [3 * joints for joints in FAMILIES]:
        raise Malformed(f"has poses of shape {shape}, not (T, 72), (T, 156) or (T, 165)")
    check_limit(shape[0], MAX_FRAMES, "frames")
    return shape[0]


def read_recording(archive: Archive) -> Recording:
    poses, translations, betas = (archive[key].astype(np.float32) for key in ("poses", "trans", "betas"))
    if translations.shape != (len(poses), 3) or betas.squeeze().ndim > 1:
        raise Malformed(f"has trans {translations.shape} and betas {betas.shape}, not ({len(poses)}, 3) and (S,)")
    if not all(np.abs(values).max(initial=0) < 1e6 for values in (poses, translations, betas)):
        raise Malformed("has a pose, translation or shape that is NaN or out of all range")
    # Some recordings hold bytes, and some the text "b'female'".
    written = archive["gender"].astype(str).item().lower() if "gender" in archive else "neutral"
    gender = written.removeprefix("b'").strip("' ")
    if gender not in ("female", "male", "neutral"):
        raise Malformed(f"has the gender {written[:40]!r}, not female, male or neutral")
    return Recording(poses, translations, betas.ravel()[:MAX_BETAS], gender)
