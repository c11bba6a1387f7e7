"""Large NumPy arrays travel through files, in memory where there is room, and not through pickles."""

import contextlib
import itertools
import mmap
import os
import sys
import weakref
from pathlib import Path
from typing import Any

# joblib's threshold too. Below it, a file costs more than the copies that it saves.
_LARGE_BYTES = 1 << 20
_serials = itertools.count()


def _is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) in (numpy.ndarray, numpy.memmap)


def _is_large(array: Any) -> bool:
    return bool(array.nbytes >= _LARGE_BYTES and not array.dtype.hasobject)


def _write(array: Any, folder: Path) -> tuple[str, Any, tuple[int, ...], str] | None:
    """The file's path and the array's layout, unless the folder is full."""
    order = "F" if array.flags.f_contiguous else "C"
    path = str(folder / f"array-{next(_serials)}")
    try:
        with open(path, "wb") as file:
            file.write(array.ravel(order).view("u1"))
    except OSError:
        _remove(path, os.getpid())
        return None
    return path, array.dtype, array.shape, order


def _remove(path: str, owner: int) -> None:
    # A forked child has copies of its parent's finalizers.
    if os.getpid() == owner:
        with contextlib.suppress(OSError):
            os.unlink(path)


def _read(path: str, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    import numpy

    return numpy.fromfile(path, "u1").view(dtype).reshape(shape, order=order)


def _take(path: str, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    try:
        return _read(path, dtype, shape, order)
    finally:
        os.unlink(path)


def _share(path: str, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    """A task may write to the array, and then gets its own copy of the pages that it changes."""
    import numpy

    with open(path, "rb") as file:
        pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return numpy.ndarray(shape, dtype, pages, order=order)


def _reopen(
    path: str, mode: Any, kind: Any, shape: Any, dtype: Any, offset: int, strides: Any
) -> Any:
    import numpy

    whole = numpy.memmap(path, mode=mode)
    array = numpy.ndarray.__new__(kind, shape, dtype, whole, offset, strides)
    if kind is numpy.memmap:
        array.__array_finalize__(whole)
    return array


def _reduce_mapped(array: Any) -> Any:
    """A view of the user's own `numpy.memmap` stays one, so that a task's writes reach its file."""
    root = array
    while _is_array(root.base):
        root = root.base
    path = getattr(root, "filename", None)
    if not (path and array.size and root.mode != "c" and os.path.exists(path)):
        return None
    offset = root.offset + array.ctypes.data - root.ctypes.data
    mode = "r" if root.mode == "r" else "r+"
    return _reopen, (path, mode, type(array), array.shape, array.dtype, offset, array.strides)


def reduce_result(folder: Path, value: Any) -> Any:
    layout = _is_array(value) and _is_large(value) and _write(value, folder)
    return (_take, layout) if layout else NotImplemented


class File:
    """An array's file, which lasts as long as this does."""

    def __init__(self, array: Any, layout: tuple[str, Any, tuple[int, ...], str]) -> None:
        self.array, self.layout = array, layout
        weakref.finalize(self, _remove, layout[0], os.getpid())


class Arrays:
    """The parent's side. An array is written once for all the chunks under way that hold it."""

    def __init__(self, folder: Path, are_fixed: bool) -> None:
        """If the items `are_fixed`, no array changes between chunks, so a shared one's file stays."""
        self._folder, self._are_fixed = folder, are_fixed
        self._files: weakref.WeakValueDictionary[int, File] = weakref.WeakValueDictionary()
        self._seen: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self.lasting: set[File] = set()
        self.bytes_written = 0

    def reduce_lasting(self, value: Any) -> Any:
        return self.reduce(self.lasting, value)

    def reduce(self, held: set[File], value: Any) -> Any:
        """Adds to `held` the file that the pickle needs."""
        if not _is_array(value):
            return NotImplemented
        if value.base is not None and (mapped := _reduce_mapped(value)):
            return mapped
        if not _is_large(value):
            return NotImplemented
        if (file := self._files.get(id(value))) is None:
            if (layout := _write(value, self._folder)) is None:
                return NotImplemented
            file = self._files[id(value)] = File(value, layout)
            self.bytes_written += value.nbytes
        is_shared = held is self.lasting or id(value) in self._seen
        self._seen[id(value)] = value
        (self.lasting if is_shared and self._are_fixed else held).add(file)
        # A mapping keeps a descriptor open, so it is only for the few arrays that are shared.
        return _share if is_shared else _read, file.layout
