"""Tokens that stand for several words, as "du" does for "de le" and "don't" for "do n't"."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts, frozen, offsets_of
from textwren.kernel.compile import helper, kernel
from textwren.text.atoms import chain, chained, checked, count_characters, first_point, occurrences, row_of, word_keys
from textwren.text.characters import KIND_BITS, UPPER
from textwren.text.sentence_breaks import HELD
from textwren.text.tokenizer import Tokenizer, Tokens, read_character
from textwren.text.word_joining import WordJoiner, is_negation
from textwren.text.words import Sentences

Multiwords = list[tuple[str, list[str]]]


class Words(NamedTuple):
    """Text `i` has words `offsets[i]:offsets[i + 1]`. Each is spelled `letters[places[0]:places[1]]`, lies at the
    characters `places[2]:places[3]` of its text, and comes after a gap of the strength `places[4]`.
    """

    offsets: np.ndarray
    places: np.ndarray
    letters: np.ndarray


@helper
def _put(places: np.ndarray, word: int, start: int, end: int, left: int, right: int) -> int:
    places[0, word], places[1, word], places[2, word], places[3, word], places[4, word] = start, end, left, right, HELD
    return word + 1


@helper
def _expand(buffer: Any, pieces: Any, shift: int, token: Any, places: Any, word: int) -> int:
    """Write a token's words. `pieces` has their starts and ends in the stored letters, and lengths in the token."""
    start, _, left, right = token
    length = 0
    for piece in range(len(pieces)):
        length += pieces[piece, 2]
    sliced = length == right - left
    for piece in range(len(pieces)):
        if sliced:
            end = start
            for _ in range(pieces[piece, 2]):
                end = read_character(buffer, end)[1]
            word = _put(places, word, start, end, left, left + pieces[piece, 2])
            start, left = end, left + pieces[piece, 2]
        else:
            word = _put(places, word, shift + pieces[piece, 0], shift + pieces[piece, 1], left, right)
    return word


@kernel
def _spell(
    buffer: Any, bounds: Any, atoms: Tokens, joined: Any, gaps: Any, model: Any, offsets: Any, places: Any
) -> None:
    table, keys, firsts, pieces, exceptions, known, negations = model
    word = 0
    for text in range(len(bounds) - 1):
        atom, position, right, key = atoms.offsets[text], bounds[text], 0, np.uint64(0)
        while atom < atoms.offsets[text + 1]:
            first, before, key, opening = atom, key, atoms.hashes[atom], word
            atom += 1
            while atom < len(joined) and joined[atom]:
                key = chain(key, atoms.hashes[atom])
                atom += 1
            start, end = atoms.starts[first], atoms.ends[atom - 1]
            left = right + count_characters(buffer, position, start)
            right, position = left + count_characters(buffer, start, end), end
            row = row_of(keys, key + np.uint64(np.int64(table[first_point(buffer, start)] & KIND_BITS) == UPPER))
            stem = atoms.ends[first] - 1
            if row >= 0 and row_of(exceptions, chain(before, key)) < 0:
                its_pieces = pieces[firsts[row] : firsts[row + 1]]
                word = _expand(buffer, its_pieces, bounds[-1], (start, end, left, right), places, word)
            elif negations and atom == first + 3 and stem > start and is_negation(buffer, atoms, known, first):
                middle = left + count_characters(buffer, start, stem)
                word = _put(places, _put(places, word, start, stem, left, middle), stem, end, middle, right)
            else:
                word = _put(places, word, start, end, left, right)
            places[4, opening] = gaps[first]
        offsets[text + 1] = word


def _keys(tokenizer: Tokenizer, words: Texts) -> tuple[np.ndarray, np.ndarray]:
    """The words' keys, without and with a mark for a capital."""
    keys = word_keys(tokenizer.tokenize(words))
    firsts = [ord(word[:1] or " ") for word in words]
    return keys, keys + (tokenizer.table[firsts] & KIND_BITS == UPPER).astype(np.uint64)


def _capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


def cut_inside_atoms(tokenizer: Tokenizer, multiwords: Multiwords) -> Multiwords:
    """Those that joining atoms can't produce: "cannot" for "can not", but not "Ada's" for "Ada 's"."""
    whole = word_keys(tokenizer.tokenize(Texts.pack([surface for surface, _ in multiwords])))
    apart = word_keys(tokenizer.tokenize(Texts.pack([" ".join(words) for _, words in multiwords])))
    return [each for each, differs in zip(multiwords, whole != apart, strict=True) if differs and all(each[1] or [""])]


class Expander:
    """Each key, which tells capitalised tokens from others, has a token and its words. An exception is the key of a
    word and a token that stays whole after it.
    """

    def __init__(self, tokenizer: Tokenizer, keys: np.ndarray, expansions: list[Any], exceptions: np.ndarray) -> None:
        self._expansions = expansions
        words = Texts.pack([word for _, words in expansions for word in words])
        self._letters, self._widest = words.buffer, max([2, *(len(words) for _, words in expansions)])
        lengths = [
            len(word) * (surface.lower() == "".join(words).lower()) for surface, words in expansions for word in words
        ]
        pieces = np.stack([words.offsets[:-1], words.offsets[1:], np.array(lengths, np.int64)], axis=1)
        firsts = offsets_of([len(words) for _, words in expansions])
        self._model = tokenizer.table, frozen(keys), firsts, pieces, frozen(exceptions)

    @classmethod
    def learn(cls, tokenizer: Tokenizer, sentences: Sentences, multiwords: Multiwords) -> "Expander":
        """Keeps the tokens that are expanded more often than not."""
        seen: Any = Counter((surface, tuple(words)) for surface, words in multiwords)
        for surface, words in list(seen):  # the capitalised form, unless training says otherwise
            seen.setdefault((_capitalised(surface), (_capitalised(words[0]), *words[1:])), 0.01)
        forms = [form for form, _ in seen.most_common()]
        keys = _keys(tokenizer, Texts.pack([surface for surface, _ in forms]))[1]
        keys, commonest, members = np.unique(keys, return_index=True, return_inverse=True)
        expanded = np.bincount(members, [seen[form] for form in forms])
        plain, cased = (each[sentences.numbers] for each in _keys(tokenizer, sentences.words))
        usual = expanded > occurrences(cased, keys)
        keys, expansions = keys[usual], [[forms[row][0], list(forms[row][1])] for row in commonest[usual]]

        # Where such a token was left whole, see what else follows the word before it.
        before = np.append(np.uint64(0), plain)[:-1]
        whole = np.flatnonzero(np.isin(cased, keys))
        rows, pairs = np.searchsorted(keys, cased[whole]), chained(before[whole], plain[whole])
        first, second = (_keys(tokenizer, Texts.pack([words[:i][-1] for _, words in expansions]))[0] for i in (1, 2))
        apart = occurrences(
            chained(before[:-1], plain[:-1], plain[1:]), chained(before[whole], first[rows], second[rows])
        )
        return cls(tokenizer, keys, expansions, np.unique(pairs[occurrences(pairs, pairs) > apart]))

    def state(self) -> dict[str, Any]:
        return {"keys": self._model[1], "expansions": self._expansions, "exceptions": self._model[4]}

    @classmethod
    def from_state(cls, tokenizer: Tokenizer, state: dict[str, Any]) -> "Expander":
        expansions = state["expansions"]
        for surface, words in expansions:
            if not (words and all(isinstance(each, str) and each for each in (surface, *words))):
                raise ValueError("its segmenter has an impossible multiword token")
        keys = checked(state["keys"], np.uint64, len(expansions))
        return cls(tokenizer, keys, expansions, checked(state["exceptions"], np.uint64))

    def words(self, texts: Texts, atoms: Tokens, joined: np.ndarray, gaps: np.ndarray, joiner: WordJoiner) -> Words:
        """From the atoms, whether each continues a word, and the gap before each."""
        offsets, places = np.zeros(len(texts) + 1, np.int64), np.empty((5, self._widest * len(joined)), np.int64)
        model = *self._model, joiner.known, joiner.negations
        _spell(texts.buffer, texts.offsets, atoms, joined, gaps, model, offsets, places)
        letters = frozen(np.concatenate([texts.buffer, self._letters])) if self._expansions else texts.buffer
        return Words(offsets, places[:, : offsets[-1]], letters)
