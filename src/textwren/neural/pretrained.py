"""Pretrained word vectors, from a vector file, a model of ours, or the input table of a Hugging Face model."""

import os
import zlib
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from textwren.data import Texts, offsets_of
from textwren.errors import OptionError
from textwren.formats.model_file import is_model_file, read_model, rebuilding
from textwren.text.tokenizer import Tokenizer
from textwren.text.word_index import WordIndex
from textwren.training.word_table import read_word_table, word_table_in

_TABLE_NAMES = ("word_embeddings.weight", "embed_tokens.weight", "wte.weight", "shared.weight", "tok_embeddings.weight")
_FILE_ENDINGS = (".wren", ".txt", ".vec", ".bin", ".gz", ".bz2", ".xz", ".zip")
_LONGEST_WORD = 100
_MOST_TOKENIZER_BYTES = 1 << 27


class Pretrained:
    """A table, and a way from a word to its rows: a subword tokenizer, or the keys of a file's words.

    The whole table is kept, so that words which training never saw still get their vectors.
    """

    def __init__(self, state: dict[str, Any], tokenizer: Tokenizer) -> None:
        self._state, self.table = state, state["table"]
        if self.table.ndim != 2:
            raise ValueError("its pretrained vectors have the wrong shape")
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
            self._index = WordIndex(state, tokenizer, len(self.table))

    def state(self) -> dict[str, Any]:
        return self._state

    @classmethod
    def open(cls, source: Any, tokenizer: Tokenizer) -> "Pretrained":
        is_table = hasattr(source, "_state") or os.path.isfile(source)
        if not is_table and not os.path.exists(source) and os.fspath(source).lower().endswith(_FILE_ENDINGS):
            raise OptionError(f"--vectors {source}: there is no such file.")
        state = _from_table(source, tokenizer) if is_table else _from_model(os.fspath(source))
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
        return self._index.rows(words)


def _from_table(source: Any, tokenizer: Tokenizer) -> dict[str, Any]:
    """From a vector file, or from a model of ours or its file."""
    if hasattr(source, "_state") or is_model_file(source):
        state = source._state() if hasattr(source, "_state") else read_model(source)
        with rebuilding(source):
            table = word_table_in(state)
        if table is None:
            raise OptionError(f"--vectors {source} is a model, but neither word vectors nor a neural language model.")
    else:
        table = read_word_table(source)
    return {"table": table.table, **WordIndex.state_for(table.words, tokenizer, table.speller)}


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
