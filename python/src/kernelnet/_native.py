"""Calls into the Go library. Its package bridge describes requests and replies."""

import ctypes
import functools
import itertools
import json
import os
import weakref
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Scalar = TypeVar("_Scalar", bound=np.generic)

_POLL_MILLISECONDS = 50  # Python sees Ctrl-C only between waits
_EXCEPTIONS = {kind.__name__: kind for kind in (ValueError, MemoryError, OSError, RuntimeError)}

_handles = itertools.count(1)
_owner: int | None = None  # the process in which Go's threads run


class _Bytes(ctypes.Structure):
    _fields_ = [("data", ctypes.c_void_p), ("size", ctypes.c_int64)]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "_Bytes":
        return cls(array.ctypes.data, array.nbytes)


def library() -> ctypes.CDLL:
    """Loads the library on first use, so that a child forked before then may load its own."""
    global _owner
    _owner = _owner or os.getpid()
    if _owner != os.getpid():
        raise RuntimeError(
            "kernelnet cannot run in a process forked from one that has used it; start workers "
            "with multiprocessing.get_context('spawn'), or use joblib or threads"
        )
    return _load()


@functools.cache
def _load() -> ctypes.CDLL:
    (path,) = Path(__file__).parent.glob("libkernelnet.*")
    lib, integer = ctypes.CDLL(str(path)), ctypes.c_int64
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "knet_start": (None, [integer, _Bytes, ctypes.POINTER(_Bytes), integer]),
        "knet_wait": (ctypes.c_bool, [integer, integer]),
        "knet_read": (integer, [integer, _Bytes, _Bytes]),
        "knet_release": (None, [integer]),
        "knet_handles": (integer, []),
    }
    for name, (result, arguments) in signatures.items():
        function = getattr(lib, name)
        function.restype, function.argtypes = result, arguments
    return lib


def _release(handle: int) -> None:
    if _owner == os.getpid():
        _load().knet_release(handle)


def as_array(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)


class Call:
    """A finished operation. Go keeps its reply, and any model it made, while this lives."""

    def __init__(self, operation: str, **arguments: Any) -> None:
        lib, self.handle = library(), next(_handles)
        release = weakref.finalize(self, _release, self.handle)
        try:
            _start(self.handle, {"operation": operation, **arguments})
            while not lib.knet_wait(self.handle, _POLL_MILLISECONDS):
                pass
            if error := self._json("error"):
                if error["errno"] and error["exception"] == "OSError":
                    raise OSError(error["errno"], error["message"])
                raise _EXCEPTIONS[error["exception"]](error["message"])
            self.result = self._json("result")
        except BaseException:
            release()  # now, as a traceback may keep self alive and the work running
            raise

    def array(self, part: str, dtype: type[_Scalar]) -> NDArray[_Scalar]:
        """Returns a copy of a part of the reply, which is empty if there is none."""
        read, name = library().knet_read, as_array(part.encode())
        size = read(self.handle, _Bytes.of(name), _Bytes())
        array = np.empty(size // np.dtype(dtype).itemsize, dtype)
        read(self.handle, _Bytes.of(name), _Bytes.of(array))
        return array

    def _json(self, part: str) -> Any:
        return json.loads(self.array(part, np.uint8).tobytes() or b"null")


def _start(handle: int, request: dict[str, Any]) -> None:
    arrays: list[NDArray[Any]] = []

    def refer(array: NDArray[Any]) -> int:
        arrays.append(np.ascontiguousarray(array))
        return len(arrays) - 1

    text = as_array(json.dumps(request, default=refer).encode())
    spans = (_Bytes * len(arrays))(*map(_Bytes.of, arrays))
    library().knet_start(handle, _Bytes.of(text), spans, len(arrays))


class Model:
    """A model in Go's memory, which pickles as the bytes of its file."""

    def __init__(self, source: Call | bytes) -> None:
        self._source = source

    def call(self, operation: str, **arguments: Any) -> Call:
        # Bytes are opened late: an error while unpickling would hang a pool of forked workers.
        if isinstance(source := self._source, bytes):
            source = self._source = Call("unmarshal", data=as_array(source))
        return Call(operation, model=source.handle, **arguments)

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        if not isinstance(source := self._source, bytes):
            source = self.call("marshal").array("model", np.uint8).tobytes()
        return Model, (source,)
