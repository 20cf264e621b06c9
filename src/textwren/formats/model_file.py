"""The `.wren` file: safetensors, with one metadata key that holds sorted JSON. Nothing in it is ever unpickled.

A model's state is a tree of JSON values and arrays. Each array becomes a tensor, named by its path in the tree.
"""

import json
import mmap
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from textwren.data import release
from textwren.errors import ModelFileError, TextwrenError
from textwren.formats.streams import StrPath, replacing

VERSION = 1
_KEY, _TENSOR = "textwren", "$tensor"
_OPENING = b'{"__metadata__":{"' + _KEY.encode()
# Opening a huge model must not read all of it, so of a larger tensor only the two ends are checked.
_CHECKED_BYTES = 32 << 20
_TYPES = {
    "F32": "<f4", "F64": "<f8", "F16": "<f2", "I8": "i1", "I16": "<i2", "I32": "<i4", "I64": "<i8",
    "U8": "u1", "U16": "<u2", "U32": "<u4", "U64": "<u8", "BOOL": "?",
}  # fmt: skip


def _detach(value: Any, path: str, tensors: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        tensors[path] = np.ascontiguousarray(value)
        return {_TENSOR: path}
    if isinstance(value, dict):
        return {key: _detach(item, f"{path}/{key}", tensors) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_detach(item, f"{path}/{index}", tensors) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _checksum(tree: str, tensors: dict[str, np.ndarray]) -> int:
    total = zlib.crc32(tree.encode())
    for name, tensor in sorted(tensors.items()):
        total = zlib.crc32(f"{name} {tensor.dtype.str} {tensor.shape}".encode(), total)
        data = tensor.reshape(-1).view(np.uint8)
        for part in [data] if len(data) <= _CHECKED_BYTES else [data[: 1 << 20], data[-(1 << 20) :]]:
            total = zlib.crc32(part.data, total)
    return total


def _laid_out(state: dict[str, Any]) -> tuple[bytes, list[np.ndarray]]:
    """A file's header, and the tensors that follow it."""
    tensors: dict[str, np.ndarray] = {}
    tree = _detach(state, "", tensors)
    header = {"version": VERSION, "checksum": _checksum(json.dumps(tree, sort_keys=True), tensors), "model": tree}
    layout: dict[str, Any] = {"__metadata__": {_KEY: json.dumps(header, sort_keys=True)}}
    names, end = {np.dtype(code): name for name, code in _TYPES.items()}, 0
    ordered = sorted(tensors.items(), key=lambda item: (-item[1].itemsize, item[0]))  # widest first, so all are aligned
    for name, tensor in ordered:
        layout[name] = {"dtype": names[tensor.dtype], "shape": tensor.shape, "data_offsets": [end, end + tensor.nbytes]}
        end += tensor.nbytes
    text = json.dumps(layout, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % 64)
    return len(text).to_bytes(8, "little") + text, [tensor for _, tensor in ordered]


def file_size(state: dict[str, Any]) -> int:
    header, tensors = _laid_out(state)
    return len(header) + sum(tensor.nbytes for tensor in tensors)


def write_model(path: StrPath, state: dict[str, Any]) -> None:
    """Writes piece by piece: the safetensors library would hold a whole model in memory, and some are larger."""
    header, tensors = _laid_out(state)
    with replacing(path) as file:
        file.write(header)
        for tensor in tensors:
            data = tensor.reshape(-1).view(np.uint8)
            for start in range(0, len(data), _CHECKED_BYTES):
                file.write(data[start : start + _CHECKED_BYTES].data)
                release(data)


def damaged(path: StrPath, cause: object) -> ModelFileError:
    return ModelFileError(f"{path} is damaged: {cause}. Copy it again, or train the model again.")


@contextmanager
def rebuilding(path: StrPath) -> Iterator[None]:
    """While a model is made from a file's contents, whatever a check or a library raises means damage."""
    try:
        yield
    except (TextwrenError, MemoryError, ImportError):
        raise
    except Exception as error:
        raise damaged(path, error if type(error) is ValueError else "its parts don't fit together") from error


def is_model_file(path: StrPath) -> bool:
    with open(path, "rb") as file:
        return file.read(8 + len(_OPENING))[8:] == _OPENING


def read_model(path: StrPath) -> dict[str, Any]:
    """A model's state, with read-only arrays that are mapped from the file."""
    cut_short = ModelFileError(f"{path} is cut short. Copy or download it again.")
    foreign = ModelFileError(
        f"{path} isn't a textwren model. Give a .wren file from `textwren train`, "
        "or a fastText, KenLM, ARPA or vector file."
    )
    try:
        with open(path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise ModelFileError(f"The model {path} can't be opened: {error.strerror}.") from None
    except ValueError:
        raise ModelFileError(f"{path} is empty. Give the .wren file that `textwren train` wrote.") from None
    if not _OPENING.startswith(data[8 : 8 + len(_OPENING)]) or (len(data) <= 8 and data[4:].strip(b"\0")):
        raise foreign
    start = 8 + int.from_bytes(data[:8], "little")
    if start > len(data):
        raise cut_short
    try:
        layout = json.loads(data[8:start])
        header = json.loads(layout.pop("__metadata__")[_KEY])
        if header["version"] > VERSION:
            raise ModelFileError(
                f"{path} is from a newer textwren: its format is version {header['version']}, "
                f"and this one reads up to {VERSION}. Upgrade textwren."
            )
        tensors, room = {}, len(data)
        for name, entry in layout.items():
            first, end = entry["data_offsets"]
            if start + end > len(data):
                raise cut_short
            tensor = np.frombuffer(data, np.uint8, end - first, start + first).view(_TYPES[entry["dtype"]])
            tensors[name], room = tensor.reshape(entry["shape"]), room - tensor.nbytes
            # No array, not even an empty one, is larger than the file in any direction, and nor are all of them.
            if room < 0 or max(entry["shape"]) > len(data) or not tensor.flags.aligned:
                raise damaged(path, "its arrays don't fit in it")
        tree = json.dumps(header["model"], sort_keys=True)
        if _checksum(tree, tensors) != header["checksum"]:
            raise damaged(path, "its checksum is wrong")
        return json.loads(tree, object_hook=lambda value: tensors.pop(value[_TENSOR]) if _TENSOR in value else value)
    except ModelFileError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise damaged(path, "its header can't be read") from None
