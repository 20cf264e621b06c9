"""Writing word vectors as word2vec's text or binary, or as GloVe."""

import re
from collections.abc import Sequence

import numpy as np
import orjson

from textwren.errors import OptionError
from textwren.formats.streams import StrPath, extensions, writing
from textwren.options.vectors import VECTOR_FORMATS
from textwren.progress import Listener

EXTENSIONS = {".vec": "word2vec", ".txt": "word2vec", ".bin": "word2vec-binary"}
_BLANK = re.compile(r"[ \t\r\n]")


def vector_format(path: StrPath, chosen: str | None) -> str | None:
    """None stands for textwren's own."""
    if chosen not in (None, *VECTOR_FORMATS):
        raise OptionError(f"--to can't be {chosen!r}. Choose from {', '.join(VECTOR_FORMATS)}.")
    return chosen or EXTENSIONS.get(extensions(path)[0])


def _key(word: str) -> bytes:
    try:
        return word.encode("utf-8", "surrogateescape")  # gives back the bytes of a key that wasn't UTF-8
    except UnicodeEncodeError:
        return word.encode("utf-8", "surrogatepass")


def write_vectors(path: StrPath, words: Sequence[str], vectors: np.ndarray, kind: str, listener: Listener) -> None:
    if spaced := [word for word in words if _BLANK.search(word)]:
        listener.notice(
            f"{len(spaced):,} words, such as {spaced[0]!r}, have spaces, which other programs can't read. "
            "They are written with _."
        )
    with writing(path) as stream:
        if kind != "glove":
            stream.write(b"%d %d\n" % vectors.shape)
        for word, vector in zip(words, np.ascontiguousarray(vectors, "<f4"), strict=True):
            # orjson writes the shortest digits that give the same float back.
            values = (
                vector.tobytes()
                if kind == "word2vec-binary"
                else orjson.dumps(vector, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].replace(b",", b" ")
            )
            stream.write(b"%b %b\n" % (_key(_BLANK.sub("_", word)), values))
