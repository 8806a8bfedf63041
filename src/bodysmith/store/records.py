"""Dataclasses of arrays, as .npz files."""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_type_hints

import numpy as np

from bodysmith.arrays import Arrays
from bodysmith.store.location import Location

Record = TypeVar("Record")


def write_record(file: Location, record: object) -> None:
    """Fields may be arrays, numbers, text, or such dataclasses."""
    file.write_arrays(_to_arrays(record, ""))


def read_record(file: Location, kind: type[Record]) -> Record:
    return _from_arrays(kind, file.read_arrays(), "")  # type: ignore[no-any-return]


def _to_arrays(record: Any, prefix: str) -> Arrays:
    arrays: Arrays = {}
    for field in fields(record):
        value, name = getattr(record, field.name), prefix + field.name
        arrays |= _to_arrays(value, f"{name}.") if is_dataclass(value) else {name: np.asarray(value)}
    return arrays


def _from_arrays(kind: Any, arrays: Arrays, name: str) -> Any:
    if not is_dataclass(kind):
        return arrays[name].item() if kind in (int, float, str, bool) else arrays[name]
    hints, prefix = get_type_hints(kind), f"{name}." if name else ""
    values = {each.name: _from_arrays(hints[each.name], arrays, prefix + each.name) for each in fields(kind)}
    return kind(**values)  # type: ignore[operator]
