"""Calls into the Go library. Its package bridge describes requests and replies."""

import ctypes
import functools
import itertools
import json
import os
import struct
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_POLL_MILLISECONDS = 50  # Python sees Ctrl-C only between waits
_EXCEPTIONS = {kind.__name__: kind for kind in (ValueError, MemoryError, OSError, RuntimeError)}

_handles = itertools.count(1)
_owner: int | None = None  # the process in which Go's threads run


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
    lib, integer, address = ctypes.CDLL(str(path)), ctypes.c_int64, ctypes.c_void_p
    signatures: dict[str, tuple[Any, list[Any]]] = {
        "knet_start": (integer, [integer, address, integer, address, integer, ctypes.c_bool]),
        "knet_wait": (integer, [integer, integer]),
        "knet_read": (None, [integer, address, integer]),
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


def as_path(path: str | os.PathLike[str]) -> NDArray[np.uint8]:
    return as_array(os.fsencode(path))


class Call:
    """A finished operation, with its result and its arrays by name.

    Go keeps any model that it made while this lives. A brief call runs on this thread, where
    Ctrl-C cannot stop it, and may make no model.
    """

    def __init__(self, operation: str, brief: bool = False, **arguments: Any) -> None:
        lib, self.handle = library(), next(_handles)
        try:
            size = _start(lib, self.handle, {"operation": operation, **arguments}, brief)
            while not size:
                size = lib.knet_wait(self.handle, _POLL_MILLISECONDS)
            reply = np.empty(size, np.uint8)
            lib.knet_read(self.handle, reply.ctypes.data, size)
            if self._unpack(reply):
                weakref.finalize(self, _release, self.handle)
        except BaseException:
            _release(self.handle)  # which stops the work
            raise

    def _unpack(self, reply: NDArray[np.uint8]) -> bool:
        """Reports whether Go holds a model."""
        at = 8 + int.from_bytes(reply.data[:8], "little")
        head = json.loads(str(reply.data[8:at], "utf-8"))
        if error := head["error"]:
            if error["errno"] and error["kind"] == "OSError":
                raise OSError(error["errno"], error["message"])
            raise _EXCEPTIONS[error["kind"]](error["message"])
        self.result: Any = head["result"]
        self.arrays: dict[str, NDArray[Any]] = {}
        for part in head["arrays"] or ():
            at += -at % 8
            array = self.arrays[part["name"]] = np.ndarray(part["shape"], part["type"], reply, at)
            at += array.nbytes
        return bool(head["holds"])


def _start(lib: ctypes.CDLL, handle: int, request: dict[str, Any], brief: bool) -> int:
    arrays: list[NDArray[Any]] = []

    def refer(array: NDArray[Any]) -> int:
        arrays.append(np.ascontiguousarray(array))
        return len(arrays) - 1

    text = json.dumps(request, default=refer, check_circular=False).encode()
    spans = b"".join([struct.pack("PN", array.ctypes.data, array.nbytes) for array in arrays])
    size: int = lib.knet_start(handle, text, len(text), spans, len(arrays), brief)
    return size


class Model:
    """A model or a monitor in Go's memory, which pickles as the bytes of its file."""

    def __init__(self, source: Call | bytes) -> None:
        self._source = source
        self._attributes: dict[str, NDArray[np.float64]] | None = None

    def opened(self) -> Call:
        """Returns the call that holds the model, which must be kept while its handle is in use."""
        # Bytes are opened late: an error while unpickling would hang a pool of forked workers.
        if isinstance(source := self._source, bytes):
            source = self._source = Call("unmarshal", data=as_array(source))
        return source

    def call(self, operation: str, **arguments: Any) -> Call:
        source = self.opened()
        return Call(operation, model=source.handle, **arguments)

    def attribute(self, name: str) -> NDArray[np.float64]:
        """Returns some of the method's own numbers."""
        if self._attributes is None:
            self._attributes = self.call("attributes").arrays
            for array in self._attributes.values():
                array.flags.writeable = False
        if name not in self._attributes:
            raise AttributeError(f"a model on strings or graphs has no array of its {name}")
        return self._attributes[name]

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes]]:
        if not isinstance(source := self._source, bytes):
            source = self.call("marshal").arrays["model"].tobytes()
        return Model, (source,)
