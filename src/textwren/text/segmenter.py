"""From raw text to sentences and words, cut as the training data was."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts, frozen
from textwren.kernel.compile import kernel
from textwren.text.multiwords import Expander, Multiwords, Words, cut_inside_atoms
from textwren.text.sentence_breaks import HELD, SentenceBreaker, group
from textwren.text.tokenizer import Tokenizer, Tokens
from textwren.text.vocabulary import Vocabulary
from textwren.text.word_joining import WordJoiner
from textwren.text.words import Sentences, exact_keys


class Segmented(NamedTuple):
    """Text `i` has sentences `firsts[i]:firsts[i + 1]`. Starts and ends count characters of a word's own text."""

    sentences: Sentences
    firsts: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


@kernel
def _gather(letters: Any, starts: Any, ends: Any, numbers: Any, offsets: Any, buffer: Any) -> None:
    """Copy each word where it first occurs."""
    count = 0
    for word in range(len(numbers)):
        numbers[word] -= 1
        if numbers[word] == count:
            count += 1
            offsets[count] = offsets[count - 1] + ends[word] - starts[word]
            for position in range(ends[word] - starts[word]):
                buffer[offsets[count - 1] + position] = letters[starts[word] + position]


def _numbered(words: Words) -> tuple[np.ndarray, Texts]:
    """Each word's number, and the distinct words."""
    starts, ends, vocabulary = words.places[0], words.places[1], Vocabulary(words.places.shape[1])
    numbers = vocabulary.add(exact_keys(words.letters, starts, ends)).view(np.int32)
    offsets, buffer = np.zeros(vocabulary.size, np.int64), np.empty(len(words.letters), np.uint8)
    _gather(words.letters, starts, ends, numbers, offsets, buffer)
    return numbers, Texts(np.frombuffer(buffer[: offsets[-1]].tobytes(), np.uint8), offsets)


def _atoms_of(spans: np.ndarray, texts: Texts, atoms: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """The atoms that come right after a span's edge, and whether each atom continues a span."""
    characters = np.append(np.flatnonzero(texts.buffer >> 6 != 2), len(texts.buffer))
    places = characters[np.searchsorted(characters, texts.offsets[spans[:, :1]]) + spans[:, 1:]]
    edges, size = np.searchsorted(atoms.starts, places), len(atoms.starts)
    first, stop = edges[edges[:, 0] < edges[:, 1]].T
    depths = np.cumsum(np.bincount(first + 1, minlength=size + 1) - np.bincount(stop, minlength=size + 1))
    return edges[edges < size], depths[:size] > 0


def _alone(texts: Texts) -> Texts:
    """The texts without the rest of a buffer that they are a part of."""
    start, stop = texts.offsets[0], texts.offsets[-1]
    if stop - start == len(texts.buffer):
        return texts
    return Texts(frozen(texts.buffer[start:stop]), texts.offsets - start)


class Segmenter:
    """Spans are rows of a text's number and two places in its characters, which lie on the edges of atoms."""

    def __init__(self, tokenizer: Tokenizer, joiner: WordJoiner, expander: Expander, breaker: SentenceBreaker) -> None:
        self._tokenizer, self._joiner, self._expander, self._breaker = tokenizer, joiner, expander, breaker

    @classmethod
    def learn(
        cls, sentences: Sentences | None, multiwords: Multiwords, texts: Texts | None, spans: np.ndarray | None
    ) -> "Segmenter":
        """From sentences of words with each occurrence of a multiword token, from texts with spans, or from neither.

        Only sentences show how words are cut. Without them, each atom is a word.
        """
        tokenizer, nothing = Tokenizer(), Texts.pack([])
        if sentences is None:
            sentences = Sentences(np.zeros(1, np.int64), np.zeros(0, np.int32), nothing)
        if texts is None or spans is None:
            texts, spans = nothing, np.zeros((0, 3), np.int64)

        multiwords = cut_inside_atoms(tokenizer, multiwords)
        surfaces = Counter(surface for surface, _ in multiwords)
        counts = np.append(np.bincount(sentences.numbers, minlength=len(sentences.words)), list(surfaces.values()))
        joiner = WordJoiner.learn(tokenizer, Texts.pack([*sentences.words, *surfaces]), counts)
        atoms = tokenizer.tokenize(texts := _alone(texts))
        breaker = SentenceBreaker.learn(tokenizer, sentences, (texts, atoms, _atoms_of(spans, texts, atoms)[1]))
        return cls(tokenizer, joiner, Expander.learn(tokenizer, sentences, multiwords), breaker)

    def state(self) -> dict[str, Any]:
        parts = {"joiner": self._joiner.state(), "expander": self._expander.state(), "keeps": self._breaker.keeps}
        return {"characters": self._tokenizer.characters, **parts}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Segmenter":
        tokenizer = Tokenizer(characters=state["characters"])
        joiner, breaker = WordJoiner.from_state(tokenizer, state["joiner"]), SentenceBreaker(tokenizer, state["keeps"])
        return cls(tokenizer, joiner, Expander.from_state(tokenizer, state["expander"]), breaker)

    def split(self, texts: Texts, spans: np.ndarray | None = None) -> Segmented:
        """No sentence ends inside one of the spans, and no word crosses a span's edge."""
        atoms = self._tokenizer.tokenize(texts := _alone(texts))
        gaps, edges = self._breaker.gaps(texts, atoms), None
        if spans is not None:
            edges, held = _atoms_of(spans, texts, atoms)
            gaps[held] = HELD
        words = self._expander.words(texts, atoms, self._joiner.continues(texts, atoms, edges), gaps, self._joiner)
        firsts, offsets = group(words.offsets, words.places[4])
        return Segmented(Sentences(offsets, *_numbered(words)), firsts, words.places[2].copy(), words.places[3].copy())
