"""Short names for contents."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

import numpy as np

from bodysmith.geometry.bodies import Bodies


def fingerprint(*values: object) -> str:
    """A digest of numbers, text, bytes, arrays and bodies, and of dataclasses and collections of them."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece)
    return digest.hexdigest()[:16]


def _pieces(value: object) -> Iterator[bytes | memoryview]:
    if isinstance(value, Bodies):
        yield from _pieces((value.faces, value.names, value.people, value.takes, value.blocks()))
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    elif is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in fields(value)})
    elif isinstance(value, Mapping):
        yield from _pieces(sorted(value.items()))
    elif isinstance(value, tuple | list | Iterator):
        yield b"("
        for item in value:
            yield from _pieces(item)
        yield b")"
    elif isinstance(value, bytes):
        yield b"%d:" % len(value)
        yield value
    elif isinstance(value, str | int | float | None):
        yield f"{value!r},".encode()
    else:
        raise TypeError(f"no fingerprint for {type(value).__name__}")
