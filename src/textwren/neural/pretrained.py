"""Pretrained word vectors, from a vector file or from the input table of a Hugging Face model."""

import os
import zlib
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from textwren.data import Texts, offsets_of
from textwren.errors import OptionError
from textwren.text.lexicon import entry_keys
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import Vocabulary
from textwren.text.words import exact_keys

_TABLE_NAMES = ("word_embeddings.weight", "embed_tokens.weight", "wte.weight", "shared.weight", "tok_embeddings.weight")
_FILE_ENDINGS = (".txt", ".vec", ".bin", ".gz", ".bz2", ".xz", ".zip")
_LONGEST_WORD = 100
_MOST_TOKENIZER_BYTES = 1 << 27


class Pretrained:
    """A table, and a way from a word to its rows: a subword tokenizer, or the keys of a file's words.

    The whole table is kept, so that words which training never saw still get their vectors.
    """

    def __init__(self, state: dict[str, Any], tokenizer: Tokenizer) -> None:
        self._state, self._tokenizer, self.table = state, tokenizer, state["table"]
        if "subwords" in state:
            import tokenizers

            described = zlib.decompressobj().decompress(state["subwords"].tobytes(), _MOST_TOKENIZER_BYTES)
            try:
                subwords = tokenizers.Tokenizer.from_str(described.decode())
                subwords.padding = subwords.truncation = None
                self._subwords = subwords.compile()
            except Exception as error:  # the library has no class for its errors
                raise ValueError(f"its tokenizer can't be read: {str(error)[:200]}") from None
        else:
            self._keys, rows = Vocabulary.of(state["keys"]), state["rows"]
            if rows.shape != state["keys"].shape or rows.min() < 0 or rows.max() >= len(self.table):
                raise ValueError("its pretrained words don't fit their vectors")

    def state(self) -> dict[str, Any]:
        return self._state

    @classmethod
    def open(cls, source: str | os.PathLike[str], tokenizer: Tokenizer) -> "Pretrained":
        if not os.path.exists(source) and os.fspath(source).lower().endswith(_FILE_ENDINGS):
            raise OptionError(f"--vectors {source}: there is no such file.")
        state = _from_file(source, tokenizer) if os.path.isfile(source) else _from_model(os.fspath(source))
        # Every source gets the same centre and spread, so that one learning rate suits all.
        table = state["table"] - state["table"].mean(axis=0)
        table /= table[:: 1 + len(table) // 10_000].std() or 1
        try:
            return cls({**state, "table": table.clip(-1e4, 1e4, out=table).astype(np.float16)}, tokenizer)
        except ValueError as error:
            raise OptionError(f"--vectors {source} can't be used: {error}") from None

    def rows(self, words: Texts) -> tuple[np.ndarray, np.ndarray]:
        """Offsets and rows. A word's vector is the mean of its rows, and it may have none."""
        if "subwords" in self._state:
            # The space marks the start of a word for the tokenizers that care.
            spaced = [" " + word[:_LONGEST_WORD].encode("utf-8", "replace").decode() for word in words]
            pieces = [self._subwords.encode(word, add_special_tokens=False).ids for word in spaced]
            # A tokenizer may have added tokens that its model has no rows for.
            size = len(self.table)
            pieces = [[piece for piece in each if piece < size] for each in pieces]
            return offsets_of(list(map(len, pieces))), np.fromiter(chain.from_iterable(pieces), np.int64)
        exact, plain = map(self._keys.find, _word_keys(words, self._tokenizer))
        found = np.where(exact > 0, exact, plain).astype(np.int64)
        return offsets_of(found > 0), self._state["rows"][found[found > 0] - 1].astype(np.int64)


def _word_keys(words: Texts, tokenizer: Tokenizer) -> tuple[np.ndarray, np.ndarray]:
    """A word is looked up as it is spelled, and failing that with case and accents' forms ignored."""
    return exact_keys(words.buffer, words.offsets[:-1], words.offsets[1:]), entry_keys(words, tokenizer).words


def _from_file(path: str | os.PathLike[str], tokenizer: Tokenizer) -> dict[str, Any]:
    from textwren.formats.vectors import read_vectors

    words, table = read_vectors(path)
    keys, firsts = np.unique(np.concatenate(_word_keys(Texts.pack(words), tokenizer)), return_index=True)
    return {"table": table, "keys": keys, "rows": (firsts % len(words)).astype(np.int32)}


def _from_model(name: str) -> dict[str, Any]:
    import huggingface_hub
    from safetensors import SafetensorError, safe_open

    def fetch(file: str) -> Path:
        return Path(name, file) if os.path.isdir(name) else Path(huggingface_hub.hf_hub_download(name, file))

    try:
        subwords = fetch("tokenizer.json").read_bytes()
        with safe_open(fetch("model.safetensors"), "pt") as file:
            found = [key for key in file.keys() if key.endswith(_TABLE_NAMES) or key == "embeddings"]  # noqa: SIM118
            table = file.get_tensor(found[0]).float().numpy()
    except (OSError, ValueError, IndexError, SafetensorError) as error:
        cause = "it has no table of word embeddings" if isinstance(error, IndexError) else str(error).splitlines()[0]
        raise OptionError(
            f"--vectors {name} is neither a vector file nor a Hugging Face model with tokenizer.json and "
            f"model.safetensors: {cause[:200]}"
        ) from None
    return {"table": table, "subwords": np.frombuffer(zlib.compress(subwords), np.uint8)}
