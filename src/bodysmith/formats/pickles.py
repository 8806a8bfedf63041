"""Arrays out of a pickle, without running anything that it names.

Each allowed name stands for an inert record of its arguments. Arrays are then built from those records, so
neither chumpy nor numpy's and scipy's own unpickling sees the file's bytes.
"""

import io
import math
import pickle
import re
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from bodysmith.formats.mesh import MAX_BYTES, Malformed, check_limit

ALLOWED = re.compile(
    r"numpy\.(ndarray|dtype|_?core\.(multiarray\.(_reconstruct|scalar)|numeric\._frombuffer))"
    r"|scipy\.sparse\.(\w+\.)?(csc|csr|coo)_(matrix|array)"
    r"|chumpy\.(ch|ch_ops|reordering)\.[A-Za-z]+"
    r"|copy_?reg\._reconstructor|_codecs\.encode|(__builtin__|builtins)\.(object|set|bytes)"
)


class Record:
    """A call that the pickle asked for, not made."""

    kind: ClassVar[str]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state


def unpickle(data: bytes) -> Any:
    """Plain containers, text and numbers, with a `Record` in place of every other object."""
    try:
        return _Unpickler(io.BytesIO(data), encoding="latin-1").load()
    except (pickle.UnpicklingError, EOFError, KeyError) as error:
        raise Malformed("is not a pickle, or is cut short") from error


def record_to_array(value: Any) -> NDArray[Any]:
    """The dense array that a record of numpy's, scipy's or chumpy's stands for."""
    if not isinstance(value, Record):
        raise Malformed(f"holds {type(value).__name__} where an array should be")
    kind = value.arguments[0].kind if value.kind == "_reconstructor" else value.kind
    if kind == "_reconstruct":
        shape, dtype, fortran, content = value.state[-4:]
        return _dense(content, dtype, shape, "F" if fortran else "C")
    if kind == "_frombuffer":
        return _dense(*value.arguments[:4])
    if kind == "Ch":
        return record_to_array(value.state["x"])
    if kind[:4] in ("csc_", "csr_", "coo_"):
        return _sparse(kind[:3], value.state)
    raise Malformed(f"holds {kind} where an array should be")


def _dense(content: Any, dtype: Record, shape: list[int], order: Any) -> NDArray[Any]:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if code in ("O4", "O8"):
        if all(isinstance(item, str) for item in content):
            check_limit(4 * len(content) * max(map(len, content), default=0), MAX_BYTES, "bytes of text")
            return np.array(content, str).reshape(shape)
        (only,) = content  # how numpy saves a sparse matrix
        return record_to_array(only)
    if not re.fullmatch(r"[<>|=][biuf][1248]", byte_order + code):
        raise Malformed("holds an array of something other than numbers")
    if isinstance(content, Record):  # bytes, as Python 3 writes them for Python 2
        content = content.arguments[0] if content.arguments else b""
    raw = content.encode("latin-1") if isinstance(content, str) else content
    return np.frombuffer(raw, byte_order + code).reshape(shape, order=order)


def _sparse(layout: str, state: dict[str, Any]) -> NDArray[Any]:
    height, width = map(int, state.get("_shape") or state["shape"])
    check_limit(8 * math.prod((height, width)), MAX_BYTES, "bytes in one matrix")
    values = record_to_array(state["data"])
    if layout == "coo":
        rows, columns = map(record_to_array, state.get("coords") or (state["row"], state["col"]))
    else:
        major = np.searchsorted(record_to_array(state["indptr"]), np.arange(len(values)), side="right") - 1
        minor = record_to_array(state["indices"])
        rows, columns = (major, minor) if layout == "csr" else (minor, major)
    dense = np.zeros((height, width))
    np.add.at(dense, (rows.ravel(), columns.ravel()), values.ravel())
    return dense


def _as_list(load_tuple: Callable[[Any], None]) -> Callable[[Any], None]:
    def load(unpickler: Any) -> None:
        load_tuple(unpickler)
        unpickler.stack[-1] = list(unpickler.stack[-1])

    return load


class _Unpickler(pickle._Unpickler):
    """Python's own reader, not its C twin, which allocates whatever sizes a file declares."""

    dispatch = pickle._Unpickler.dispatch.copy()
    # A tuple can be a key, and hashing a nested one takes exponential time or overflows the stack.
    for _code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
        dispatch[_code] = _as_list(dispatch[_code])
    dispatch[pickle.BYTEARRAY8[0]] = dispatch[pickle.BINBYTES8[0]]

    def find_class(self, module: str, name: str) -> type[Record]:
        if not (isinstance(module, str) and isinstance(name, str) and ALLOWED.fullmatch(f"{module}.{name}")):
            raise Malformed(f"is a pickle that calls {module:.60}.{name:.60}, which is not array data")
        return type("Record", (Record,), {"kind": name})
