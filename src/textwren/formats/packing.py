"""Arrays of whole numbers in few bytes: the nearer they are to zero, the fewer."""

import zlib
from typing import Any

import numpy as np


def pack(numbers: np.ndarray) -> dict[str, Any]:
    signed = numbers.astype(np.int64).ravel()
    folded = (signed << 1 ^ signed >> 63).astype("<u8")  # 0, -1, 1, -2 become 0, 1, 2, 3
    # All the lowest bytes come first, then all the next, so that each run has its own Huffman code.
    planes = folded.view(np.uint8).reshape(-1, 8).T[: -(-int(folded.max(initial=1)).bit_length() // 8) or 1]
    packer = zlib.compressobj(strategy=zlib.Z_RLE)
    data = packer.compress(planes.tobytes()) + packer.flush()
    return {"shape": list(numbers.shape), "planes": len(planes), "data": np.frombuffer(data, np.uint8)}


def unpack(packed: dict[str, Any]) -> np.ndarray:
    planes = np.frombuffer(zlib.decompress(packed["data"]), np.uint8).reshape(packed["planes"], -1)
    folded = np.zeros(planes.shape[1], np.uint64)
    for plane in planes[::-1]:
        folded = folded << np.uint64(8) | plane
    return (folded >> np.uint64(1) ^ -(folded & np.uint64(1))).view(np.int64).reshape(packed["shape"])
