"""Arrays out of a pickle, without running anything that it names.

Each allowed name stands for an inert record of its arguments. Arrays are then built from those records, so
neither chumpy nor numpy's and scipy's own unpickling sees the file's bytes.
"""

import io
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
    kind = _kind(value)
    if kind == "Ch":
        return _numbers(value.state["x"])
    if kind == "Select":
        source = _numbers(value.state["a"].state["x"]).ravel()
        return source.take(_numbers(value.state["idxs"])).reshape(value.state.get("preferred_shape") or -1)
    if kind[:4] in ("csc_", "csr_", "coo_"):
        return _sparse(kind[:3], value.state)
    if kind == "_reconstruct" and value.state[-3].arguments[0] in ("O4", "O8"):
        shape, _, _, items = value.state[-4:]
        if all(isinstance(item, str) for item in items):
            check_limit(4 * len(items) * max(map(len, items), default=0), MAX_BYTES, "bytes of text")
            return np.array(items, str).reshape(shape)
        (only,) = items  # how numpy saves a sparse matrix
        return record_to_array(only)
    return _numbers(value)


def _kind(value: Any) -> str:
    if not isinstance(value, Record):
        return type(value).__name__
    return str(value.arguments[0].kind) if value.kind == "_reconstructor" else value.kind


def _numbers(value: Any) -> NDArray[Any]:
    if _kind(value) == "_reconstruct":
        shape, dtype, fortran, content = value.state[-4:]
        order: Any = "F" if fortran else "C"
    elif _kind(value) == "_frombuffer":
        content, dtype, shape, order = value.arguments[:4]
    else:
        raise Malformed(f"holds {_kind(value)} where an array should be")
    code = "".join([dtype.state[1], dtype.arguments[0]])
    if not re.fullmatch(r"[<>|=][biuf][1248]", code):
        raise Malformed("holds an array of something other than numbers")
    if isinstance(content, Record):  # bytes, as Python 3 writes them for Python 2
        content = content.arguments[0] if content.arguments else b""
    raw = content.encode("latin-1") if isinstance(content, str) else content
    return np.frombuffer(raw, code).reshape(shape, order=order)


def _sparse(layout: str, state: dict[str, Any]) -> NDArray[Any]:
    height, width = map(int, state.get("_shape") or state["shape"])
    check_limit(8 * height * width, MAX_BYTES, "bytes in one matrix")
    values = _numbers(state["data"])
    if layout == "coo":
        rows, columns = map(_numbers, state.get("coords") or (state["row"], state["col"]))
    else:
        major = np.searchsorted(_numbers(state["indptr"]), np.arange(len(values)), side="right") - 1
        minor = _numbers(state["indices"])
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
