"""Damages small files at random and parses them: `python fuzzing.py ROUNDS SEED`.

Each must end in a result or an InputError, within the caps. Prints how many ended each way, as JSON.
"""

import io
import json
import pickle
import random
import re
import resource
import signal
import struct
import sys
import tempfile
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import bodyfiles

from bodysmith.datasets.clips import find_clips
from bodysmith.datasets.loading import load_clips
from bodysmith.errors import InputError
from bodysmith.formats import amass
from bodysmith.formats.npz import open_archive
from bodysmith.formats.smpl import read_smpl
from bodysmith.store.location import Location

CPU_SECONDS, MORE_BYTES = 2, 1536 << 20
WORDS = [b"0", b"-1", b"255", b"65536", b"4999999", b"4294967295", b"9" * 30, b"1e999", b"nan", b"0.5", b"", b"[]"]
BYTES = [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\xff" * 8, b"\n", b"\r", b" ", b"/", b"\\\n", b"#", b"-"]
# Pickles that ask for gigabytes, or that nest a key to overflow the stack or to take for ever to hash.
BOMBS = [
    b"\x80\x04Nr\xff\xff\xff\x7f.",
    b"\x80\x05\x96" + struct.pack("<Q", 1 << 36) + b".",
    b"\x80\x04\x8e" + struct.pack("<Q", 1 << 36) + b".",
    b"\x80\x02})" + b"\x85" * 100_000 + b"Ns.",
    b"\x80\x02})" + b"2\x86" * 80 + b"Ns.",
]


def samples():
    points = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1]])
    faces = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 4]])
    polygons = [*faces.tolist(), [0, 1, 2, 3]]
    model = {
        "v_template": points[:3],
        "shapedirs": np.ones((3, 3, 1), np.float32),
        "posedirs": np.zeros((3, 3, 207), np.uint8),
        "J_regressor": np.eye(24, 3),
        "weights": np.eye(3, 24, dtype=np.uint8),
        "kintree_table": np.zeros((2, 24), np.uint8),
        "f": faces[:1],
    }
    bodies = {"vertices": np.stack([points] * 2), "faces": faces, "names": np.array(["a", "b"], object)}
    return {
        "text.ply": bodyfiles.ply(points, polygons, "", extras=True),
        "little.ply": bodyfiles.ply(points, faces),
        "big.ply": bodyfiles.ply(points, polygons, ">", extras=True),
        "plain.obj": bodyfiles.obj(points, polygons),
        "dressed.obj": bodyfiles.dressed_obj(points, faces),
        "plain.off": bodyfiles.off(points, polygons),
        "binary.stl": bodyfiles.stl(points, faces),
        "text.stl": bodyfiles.stl(points, faces, text=True),
        "plain.glb": bodyfiles.glb(points, faces, {"rotation": [0, 0, 0, 1], "scale": [1, 2, 3]}),
        "bodies.npz": bodyfiles.npz(**bodies),
        "packed.npz": bodyfiles.npz(True, **bodies),
        "amass.npz": bodyfiles.npz(**bodyfiles.amass_arrays(1)),
        "legacy.pkl": bodyfiles.legacy_pickle(model),
        "text.pkl": pickle.dumps(model, 0),
        "new.pkl": pickle.dumps(model, 5),
    }


def damage(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(content) + 1)
        end = at + rng.choice([0, 1, 1, 4, 40])
        match rng.randrange(6):
            case 0:
                piece, end = b"", rng.choice([end, end, len(content)])
            case 1:
                piece = rng.randbytes(end - at)
            case 2:
                piece = rng.choice(BYTES)
                end = at + len(piece)
            case 3:
                piece = content[at:end] * rng.choice([2, 50])
            case _:
                numbers = [number.span() for number in re.finditer(rb"\d+", content)]
                piece, (at, end) = rng.choice(WORDS), rng.choice(numbers or [(at, end)])
        content = content[:at] + piece + content[end:]
    return content


def damage_inside(name, content, rng):
    """Within a sound container, whose lengths and checksums would otherwise stop nearly every case."""
    if name.endswith(".glb"):
        length = int.from_bytes(content[12:16], "little")
        text = damage(content[20 : 20 + length], rng)
        rest = struct.pack("<I", len(text)) + b"JSON" + text + content[20 + length :]
        return content[:8] + struct.pack("<I", 12 + len(rest)) + rest
    if name.endswith(".npz"):
        buffer = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
            victim = rng.choice(old.namelist())
            for member in old.namelist():
                new.writestr(member, damage(old.read(member), rng) if member == victim else old.read(member))
        return buffer.getvalue()
    return damage(content, rng)


def parse(path):
    if path.suffix == ".pkl":
        read_smpl(Location.of(path)).to_body_model()
    elif path.stem == "amass":
        with open_archive(Location.of(path)) as archive:
            if amass.count_frames(archive):
                amass.read_recording(archive)
    else:
        loaded = load_clips(find_clips([path])[0], None, None)
        vertices = loaded.read(np.arange(len(loaded.files)))
        assert loaded.connectivity.faces.min() >= 0 and loaded.connectivity.faces.max() < vertices.shape[1]


def outcome(path, content):
    path.write_bytes(content)
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)  # which ends the process
    try:
        parse(path)
    except InputError as error:
        assert path.name in str(error) and str(error).isprintable(), error
        return "refused"
    except BaseException as error:
        error.add_note(f"{path.name}: {content[:3000]!r}")
        raise
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return "read"


def main(rounds, seed):
    files, rng, counts = samples(), random.Random(seed), {}
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder:
        assert all(outcome(Path(folder, name), content) == "read" for name, content in files.items())
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + MORE_BYTES,) * 2)
        assert all(outcome(Path(folder, "bomb.pkl"), bomb) == "refused" for bomb in BOMBS)
        for name, content in files.items():
            cases = (damage(content, rng) if case % 2 else damage_inside(name, content, rng) for case in range(rounds))
            counts[name] = Counter(outcome(Path(folder, name), case) for case in cases)
    print(json.dumps(counts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
