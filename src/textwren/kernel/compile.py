"""The decorators for compiled functions."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numba.extending
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile

_SOURCES = Path(__file__).parents[2]
# Sums may be reordered and fused, but NaN and infinity keep their meaning.
_FLAGS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}


@functools.cache
def _stamp(module: str) -> bytes:
    """A digest of a module's source and of every module of ours that it imports."""
    source = (_SOURCES / (module.replace(".", "/") + ".py")).read_bytes()
    imported = re.findall(rb"^from (textwren\.[\w.]+) import", source, re.MULTILINE)
    return hashlib.sha256(source + b"".join(_stamp(name.decode()) for name in imported)).digest()


class _CacheFile(IndexDataCacheFile):
    """Numba numbers its files and writes the index first. After a full disk or two first runs at once, the index could
    then point to the code of an older version or of other types."""

    def save(self, key: Any, data: Any) -> None:
        name = self._data_name(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:6]))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


class _Cache(FunctionCache):
    """Numba watches only a function's own file, so its cache would go stale when a helper elsewhere changed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFile(self._cache_path, self._impl.filename_base, _stamp(function.__module__))

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled: Any = numba.njit(nogil=True, **_FLAGS)(function)
    with contextlib.suppress(RuntimeError, OSError):  # nothing is writable: compile on every run
        compiled._cache = _Cache(function)
    return compiled


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It allocates nothing, so it can skip reference counting."""
    flags = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": "keep_apart" not in function.__code__.co_names}
    return numba.njit(**flags, **_FLAGS)(function)  # type: ignore[call-overload]


def intrinsic(function: Callable[..., Any]) -> Any:
    """Declare a function that writes its own LLVM instructions."""
    return numba.extending.intrinsic(function)


@intrinsic
def keep_apart(typing: Any) -> Any:
    """Called in a helper, stops it from being inlined, so that its hot loop has the registers to itself."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("noinline")

    return numba.types.void(), build


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call back once, when a kernel first turns out not to be in the cache."""

    class Watcher(event.Listener):
        waiting = True

        def on_start(self, _: Any) -> None:
            if self.waiting:
                self.waiting = False
                callback()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Watcher())
