"""A language model's vocabulary, and the way from lines to its word numbers."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts, as_text, frozen
from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import mix
from textwren.text.characters import STAND_INS
from textwren.text.normalizing import like_datatrove
from textwren.text.pieces import Pieces
from textwren.text.tokenizer import ExactTokenizer, split
from textwren.text.vocabulary import KEY_MARK, Vocabulary, check_slots, find

UNKNOWN, BEGIN, END = range(3)
MARKS = ["<unk>", "<s>", "</s>"]
SPACE_SIGN = "▁"
"""How a space is spelled as a token of a model of characters."""
_ANY_MARK = "|".join(MARKS)


@helper
def frame(rows: np.ndarray, start: int, stop: int, ids: np.ndarray, novel: np.ndarray, at: int) -> int:
    """Write one line's words between a begin and an end mark, from `at` on, and return where they end.

    Marks that the line has already aren't doubled, and a `</s>` in the middle starts a new sentence.
    """
    ids[at], novel[at], ended = BEGIN, False, False
    at += 1
    for i in range(start, stop):
        word = max(np.int64(rows[np.uint64(i)]) - 1, UNKNOWN)
        if word == BEGIN or word == END:  # noqa: SIM109
            ended |= word == END
            continue
        if ended:
            ids[at], ids[at + 1], novel[at], novel[at + 1], ended = END, BEGIN, False, False, False
            at += 2
        ids[np.uint64(at)], novel[np.uint64(at)] = word, rows[np.uint64(i)] == 0
        at += 1
    ids[at], novel[at] = END, False
    return at + 1


@kernel
def find_words(buffer: np.ndarray, offsets: np.ndarray, characters: np.ndarray, slots: np.ndarray) -> Any:
    """The vocabulary's row for each word, and where each line's words start."""
    count, size = len(offsets) - 1, offsets[-1] - offsets[0]
    keys, starts, ends = np.empty(size + 1, np.uint64), np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    firsts = np.empty(count + 1, np.int64)
    firsts[0] = total = 0
    for line in range(count):
        total += split(buffer, offsets[line], offsets[line + 1], characters, keys[total:], starts, ends)
        firsts[line + 1] = total
    for i in range(total):
        keys[i] = mix(keys[i]) | KEY_MARK
    rows = np.empty(total, np.uint32)
    find(slots, keys, rows, np.int64(0), total)
    return rows, firsts


@kernel
def encode_lines(buffer: np.ndarray, offsets: np.ndarray, characters: np.ndarray, slots: np.ndarray) -> Any:
    rows, firsts = find_words(buffer, offsets, characters, slots)
    return frame_lines(rows, firsts)


@kernel
def frame_lines(rows: np.ndarray, firsts: np.ndarray) -> Any:
    room = 2 * (len(rows) + len(firsts))
    ids, novel, offsets = np.empty(room, np.uint32), np.empty(room, np.bool_), np.empty(len(firsts), np.int64)
    offsets[0] = 0
    for line in range(len(firsts) - 1):
        offsets[line + 1] = frame(rows, firsts[line], firsts[line + 1], ids, novel, offsets[line])
    return offsets, ids[: offsets[-1]], novel[: offsets[-1]]


class Encoded(NamedTuple):
    """Line `i` is `ids[offsets[i]:offsets[i + 1]]`, with its marks. `novel` is true of words outside the vocabulary."""

    offsets: np.ndarray
    ids: np.ndarray
    novel: np.ndarray


class Splitter:
    """How a line is cleaned and split into words."""

    def __init__(
        self, tokenizer: dict[str, Any], lowercase: bool = False, alphabet: str | None = None, **preparation: Any
    ) -> None:
        self.tokenizer, self.lowercase, self.alphabet = ExactTokenizer(**tokenizer), lowercase, alphabet
        self._outside = re.compile(f"({_ANY_MARK})|[^{re.escape(alphabet or '')}\\s]")
        self.prepare(**preparation)

    def prepare(self, normalize: str | None = None, sentencepiece: np.ndarray | None = None) -> None:
        """Set the steps that come before all others, as in the pipelines that other toolkits' models are made for."""
        if normalize not in (None, "datatrove"):
            raise ValueError("its normalisation is unknown")
        self.normalize, self.pieces = normalize, None if sentencepiece is None else Pieces(sentencepiece)
        self.cleans = bool(self.lowercase or self.alphabet or self.tokenizer.rule != "whitespace" or self.preparation())

    def preparation(self) -> dict[str, Any]:
        steps = {"normalize": self.normalize, "sentencepiece": self.pieces and self.pieces.model}
        return {name: step for name, step in steps.items() if step is not None}

    def state(self) -> dict[str, Any]:
        return {**self.options(), "tokenizer": self.tokenizer.state(), **self.preparation()}

    def is_like(self, other: "Splitter") -> bool:
        ours, theirs = self.preparation(), other.preparation()
        alike = all(np.array_equal(ours.get(name, ()), theirs.get(name, ())) for name in ours | theirs)
        return alike and self.options() == other.options()

    @property
    def spells_spaces(self) -> bool:
        """Whether the tokens say where the spaces are."""
        return self.tokenizer.rule == "characters" or bool(self.pieces)

    def options(self) -> dict[str, Any]:
        return {"tokenizer": self.tokenizer.rule, "lowercase": self.lowercase, "alphabet": self.alphabet}

    def clean(self, line: str, is_whole: bool = True) -> str:
        """A prompt isn't whole: a space at its end counts."""
        rule, spaced = self.tokenizer.rule, not is_whole and line[-1:].isspace()
        line = like_datatrove(line) if self.normalize else line
        line = self.pieces.split(line) if self.pieces else line
        line = line if rule == "whitespace" and not self.alphabet else unicodedata.normalize("NFC", line)
        line = line.lower() if self.lowercase else line
        line = self._outside.sub(lambda match: match[1] or " ", line) if self.alphabet else line
        if rule != "whitespace" and "<" in line:
            line = re.sub(r"\s*(</?s>)\s*|<unk>", lambda match: STAND_INS[match[1] or match[0]], line)
        return SPACE_SIGN.join(line.split()) + SPACE_SIGN * spaced if rule == "characters" else line

    def cleaned(self, lines: Any) -> Texts:
        if self.cleans:
            return Texts.pack([self.clean(as_text(line)) for line in lines])
        return lines if isinstance(lines, Texts) else Texts.pack(lines)

    def joined(self, words: Sequence[str]) -> str:
        if self.pieces:
            return self.pieces.joined(words)
        return "".join(words).replace(SPACE_SIGN, " ") if self.tokenizer.rule == "characters" else " ".join(words)


def word_keys(hashes: np.ndarray) -> np.ndarray:
    return mix.py_func(hashes) | KEY_MARK


def keys_of(words: Texts) -> np.ndarray:
    """The keys of words that hold no white space."""
    return word_keys(ExactTokenizer().tokenize(words).hashes)


class WordList:
    """Word `i` is `words[i]`, and the first three are `MARKS`.

    `unknown_kinds` is how many different words `<unk>` stood for in training. They share its probability, so that
    nonsense doesn't look fluent to a model with a small vocabulary.
    """

    def __init__(self, splitter: Splitter, words: Texts, unknown_kinds: int = 1, slots: Any = None) -> None:
        self.splitter, self.words, self.unknown_kinds = splitter, words, unknown_kinds
        self.slots = Vocabulary.of(keys_of(words)).slots if slots is None else slots
        self.novel_cost = float(np.log10(unknown_kinds))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def spellings(self) -> list[str]:
        return list(self.words)

    def state(self) -> dict[str, Any]:
        words = {"letters": self.words.buffer, "offsets": self.words.offsets, "slots": self.slots}
        return {"splitter": self.splitter.state(), "unknown_kinds": self.unknown_kinds, **words}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "WordList":
        words = Texts.checked(state["letters"], state["offsets"])
        if len(words) < len(MARKS) or not state["unknown_kinds"] >= 1:
            raise ValueError("its vocabulary is impossible")
        check_slots(state["slots"], len(words) + 1)
        return cls(Splitter(**state["splitter"]), words, state["unknown_kinds"], frozen(state["slots"]))

    def encode(self, cleaned: Texts) -> Encoded:
        return Encoded(*encode_lines(cleaned.buffer, cleaned.offsets, self.splitter.tokenizer.table, self.slots))

    def numbers(self, words: Sequence[str]) -> np.ndarray:
        """Each word's number, or -1."""
        known = {word: number for number, word in enumerate(self.spellings)}
        return np.array([known.get(word, -1) for word in words], np.int64)
