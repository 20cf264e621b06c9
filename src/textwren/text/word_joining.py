"""Which atoms make one word, learned from words whose spacing is unknown.

Each run of atoms with no space in it is cut into its likeliest words, taken independently. A word is either one that
training had, or a new one: a shape drawn from a trigram model of the training words' shapes, then an atom for each
place in the shape. Every way of cutting a run has the same atoms, so their probabilities are divided out of all scores.
"""

from typing import Any

import numpy as np

from textwren.data import Texts, frozen, ranges
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.text.atoms import chain, chained, checked, row_of, word_keys
from textwren.text.characters import DIGIT, KIND_BITS, LOWER, UNSPACED
from textwren.text.tokenizer import Tokenizer, Tokens, read_character

MAX_ATOMS = 40
"""In a word that is not an address. It keeps the time linear."""
_DISCOUNT = 0.75  # what each distinct word gives up to new ones
_INFIX_COST = 2.0  # a symbol that is a word by itself seldom touches words on both sides
_REPEAT_COST = 4.0  # or another of its kind

# An atom's shape is one of these or, for a symbol, its hash with a mark that keeps shapes' keys apart from words'.
_EDGE, _WORD, _LETTER, _NUMBER, _LONG_NUMBER, _THOUSANDS, _UNSPACED = map(np.uint64, range(1, 8))
_ALONE, _SYMBOL_MARK = np.uint64(8), np.uint64(9)
_SPELLINGS = ["http", "https", "ftp", "www", "t", "'", ".", ":", "/", "@", "-", "_", "+", "<", ">", '"']
_HTTP, _HTTPS, _FTP, _WWW, _T, _APOSTROPHE, _DOT, _COLON, _SLASH, _AT, _DASH, _LOW_LINE, _PLUS = range(13)
_LESS, _GREATER, _QUOTE = range(13, 16)
_NEVER = -np.inf


@helper
def _is_thousands(buffer: np.ndarray, atoms: Tokens, atom: int) -> bool:
    """Whether a number is three digits, one space after a number of up to three."""
    start, before = atoms.starts[atom], atoms.ends[atom - 1]
    if atoms.ends[atom] - start != 3 or before - atoms.starts[atom - 1] > 3:
        return False
    space, after = read_character(buffer, before)
    return after == start and space in (0x20, 0xA0, 0x2009, 0x202F) and buffer[start + 2] <= ord("9")


@kernel
def _describe(buffer: np.ndarray, atoms: Tokens, table: np.ndarray, spaced: bool, shapes: Any, attached: Any) -> None:
    for text in range(len(atoms.offsets) - 1):
        first = atoms.offsets[text]
        for atom in range(first, atoms.offsets[text + 1]):
            start, end = atoms.starts[atom], atoms.ends[atom]
            attached[atom] = atom > first and atoms.ends[atom - 1] == start
            point, after = read_character(buffer, start)
            kind = np.int64(table[point] & KIND_BITS)
            if kind == DIGIT:
                shapes[atom] = _LONG_NUMBER if end - start > 3 else _NUMBER
                follows_number = atom > first and shapes[atom - 1] in (_NUMBER, _THOUSANDS)
                if spaced and follows_number and _is_thousands(buffer, atoms, atom):
                    shapes[atom], attached[atom] = _THOUSANDS, True
            elif kind >= LOWER:
                shapes[atom] = _LETTER if after == end else _WORD
            else:
                shapes[atom] = _UNSPACED if kind == UNSPACED else atoms.hashes[atom] | _SYMBOL_MARK


@helper
def _address_end(hashes: np.ndarray, shapes: np.ndarray, known: np.ndarray, first: int, stop: int) -> int:
    """The end of the URL or e-mail address that begins at an atom, or that atom."""
    keep_apart()
    if stop - first < 5 or shapes[first] >= _UNSPACED:
        return first
    head, second, end = hashes[first], hashes[first + 1], first + 1
    scheme = head in (known[_HTTP], known[_HTTPS], known[_FTP]) and second == known[_COLON]
    if (scheme and hashes[first + 2] == known[_SLASH]) or (head == known[_WWW] and second == known[_DOT]):
        for atom in range(first + 2, stop):
            if shapes[atom] == _UNSPACED or hashes[atom] in (known[_LESS], known[_GREATER], known[_QUOTE]):
                break
            if shapes[atom] < _UNSPACED or hashes[atom] == known[_SLASH]:
                end = atom + 1
        return end
    end, in_domain, dotted = first, False, False
    for atom in range(first + 1, min(stop - 1, first + MAX_ATOMS), 2):
        link = hashes[atom]
        if link not in (known[_DOT], known[_DASH], known[_LOW_LINE], known[_PLUS], known[_AT]):
            break
        if shapes[atom + 1] >= _UNSPACED:
            break
        in_domain |= link == known[_AT]
        dotted |= in_domain and link == known[_DOT]
        end = atom + 2 if dotted else end
    return end


@kernel
def _has_address(offsets: np.ndarray, hashes: np.ndarray, shapes: np.ndarray, known: np.ndarray) -> bool:
    for word in range(len(offsets) - 1):
        if _address_end(hashes, shapes, known, offsets[word], offsets[word + 1]) > offsets[word] + 1:
            return True
    return False


@helper
def is_negation(buffer: np.ndarray, atoms: Tokens, known: np.ndarray, first: int) -> bool:
    """Whether three atoms spell a word that ends in n't."""
    ending = atoms.hashes[first + 1] == known[_APOSTROPHE] and atoms.hashes[first + 2] == known[_T]
    return ending and buffer[atoms.ends[first] - 1] | 0x20 == ord("n")


@helper
def _score(keys: np.ndarray, scores: np.ndarray, key: np.uint64, otherwise: float) -> float:
    keep_apart()
    row = row_of(keys, key)
    return scores[row] if row >= 0 else otherwise


@helper
def _offer_words(hashes: Any, shapes: Any, model: Any, run: Any, first: int, best: Any, back: Any) -> None:
    """Try every word that begins at an atom."""
    keys, scores, unseen = model
    key, before, last, stop = hashes[first], _EDGE, shapes[first], run[1]
    score = _score(keys, scores, key, _score(keys, scores, chain(_ALONE, last), unseen))
    if last > _UNSPACED and run[0] < first < stop - 1 and max(shapes[first - 1], shapes[first + 1]) < _UNSPACED:
        score -= _INFIX_COST
    if last > _UNSPACED and first + 1 < stop and shapes[first + 1] == last:
        score -= _REPEAT_COST
    so_far = _score(keys, scores, chain(chain(_EDGE, _EDGE), last), _NEVER) if first + 1 < stop else _NEVER
    for end in range(first + 1, min(stop, first + MAX_ATOMS) + 1):
        if best[first] + score > best[end]:
            best[end], back[end] = best[first] + score, first
        if end == stop or so_far <= _NEVER:
            break
        so_far += _score(keys, scores, chain(chain(before, last), shapes[end]), _NEVER)
        if so_far <= _NEVER:
            break
        key, before, last = chain(key, hashes[end]), last, shapes[end]
        score = _score(keys, scores, key, so_far + _score(keys, scores, chain(chain(before, last), _EDGE), _NEVER))


@kernel
def _join(buffer: Any, atoms: Tokens, shapes: Any, attached: Any, model: Any, rules: Any, best: Any, back: Any) -> None:
    """Leave `attached` set only for atoms that continue a word."""
    known, addresses, negations = rules
    stop = 0
    while stop < len(shapes):
        start, stop = stop, stop + 1
        while stop < len(shapes) and attached[stop]:
            best[stop] = _NEVER
            stop += 1
        if stop == start + 1:
            continue
        best[start], best[stop], first = 0.0, _NEVER, start
        while first < stop:
            end = _address_end(atoms.hashes, shapes, known, first, stop) if addresses else first
            if negations and first + 2 < stop and is_negation(buffer, atoms, known, first):
                end = first + 3
            if end > first + 1:
                best[end], back[end], first = best[first], first, end
            else:
                _offer_words(atoms.hashes, shapes, model, (start, stop), first, best, back)
                first += 1
        while first > start:
            first = back[first]
            attached[first] = False


def _described(texts: Texts, atoms: Tokens, tokenizer: Tokenizer, spaced: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each atom's shape, and whether it can continue a word."""
    shapes, attached = np.empty(len(atoms.hashes), np.uint64), np.empty(len(atoms.hashes), np.bool_)
    _describe(texts.buffer, atoms, tokenizer.table, spaced, shapes, attached)
    return shapes, attached


def _totals(keys: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each key, the weight of all that equal it."""
    members = np.unique(keys, return_inverse=True)[1]
    return np.bincount(members, weights)[members]


def _estimate(hashes: Any, shapes: Any, sizes: Any, keys: Any, counts: Any) -> tuple[np.ndarray, np.ndarray]:
    """The keys and scores of shape trigrams, lone shapes and words, from distinct words and their atoms."""
    owners, firsts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum(sizes) - sizes
    total, alone = counts.sum(), sizes == 1
    by_chance = np.bincount(owners, np.log(_totals(hashes, counts[owners]) / _totals(shapes, counts[owners])))

    # Each longer word's shape, between two edge marks and one.
    padded = np.full(len(shapes) + 3 * len(sizes), _EDGE)
    padded[np.arange(len(shapes)) + 3 * owners + 2] = shapes
    longer = np.flatnonzero(~alone)
    at = ranges(firsts[longer] + 3 * longer + 2, sizes[longer] + 1)
    contexts, ones = chained(padded[at - 2], padded[at - 1]), np.ones(len(at))
    trigrams = chained(contexts, padded[at])
    steps = np.log(
        _totals(trigrams, ones) / np.where(padded[at - 1] == _EDGE, total / _DISCOUNT, _totals(contexts, ones))
    )
    as_new = np.bincount(np.repeat(longer, sizes[longer] + 1), steps, len(sizes)).astype(np.float64)

    lone_shapes = chained(np.full(alone.sum(), _ALONE), shapes[firsts[alone]])
    as_new[alone] = np.log(_totals(lone_shapes, counts[alone]) / total)
    as_known = np.log((counts - _DISCOUNT * ~alone) / total) - by_chance
    scores = np.where(alone, as_known, np.logaddexp(as_known, as_new))
    telling = np.abs(scores - as_new) > 0.3  # most words score like any other of their shape

    found, rows = np.unique(np.concatenate([trigrams, lone_shapes, keys[telling]]), return_index=True)
    return found, np.concatenate([steps, as_new[alone], scores[telling]])[rows].astype(np.float32)


class WordJoiner:
    """Three rules hold if training shows them: addresses stay whole, n't is a word, and so is "12 500"."""

    def __init__(self, tokenizer: Tokenizer, keys: np.ndarray, scores: np.ndarray, unseen: float, rules: Any) -> None:
        self._tokenizer, self._model = tokenizer, (frozen(keys), frozen(scores), float(unseen))
        self.addresses, self.negations, self.spaced_numbers = map(bool, rules)
        self.known = _known(tokenizer)

    @classmethod
    def learn(cls, tokenizer: Tokenizer, words: Texts, counts: np.ndarray) -> "WordJoiner":
        atoms = tokenizer.tokenize(words)
        shapes, attached = _described(words, atoms, tokenizer, True)
        sizes, keys = np.diff(atoms.offsets), word_keys(atoms)
        runs = np.bincount(np.repeat(np.arange(len(words)), sizes), ~attached, len(words))
        usable = np.flatnonzero((runs == 1) & (counts > 0))
        negations = word_keys(tokenizer.tokenize(Texts.one("n't")))[0] in keys[usable]
        addresses = _has_address(atoms.offsets, atoms.hashes, shapes, _known(tokenizer))

        usable = usable[sizes[usable] <= MAX_ATOMS]
        keys, chosen, members = np.unique(keys[usable], return_index=True, return_inverse=True)
        counts, usable = np.bincount(members, counts[usable]), usable[chosen]
        at = ranges(atoms.offsets[usable], sizes[usable])
        model = _estimate(atoms.hashes[at], shapes[at], sizes[usable], keys, counts)
        rules = addresses, negations, _THOUSANDS in shapes[at]
        return cls(tokenizer, *model, np.log(0.5 / max(counts.sum(), 1)), rules)

    def state(self) -> dict[str, Any]:
        keys, scores, unseen = self._model
        rules = [self.addresses, self.negations, self.spaced_numbers]
        return {"keys": keys, "scores": scores, "unseen": unseen, "rules": rules}

    @classmethod
    def from_state(cls, tokenizer: Tokenizer, state: dict[str, Any]) -> "WordJoiner":
        keys = checked(state["keys"], np.uint64)
        scores = checked(state["scores"], np.float32, len(keys))
        if not (np.abs(np.append(scores, state["unseen"])) < 1e6).all():
            raise ValueError("its segmenter has impossible scores")
        return cls(tokenizer, keys, scores, state["unseen"], state["rules"])

    def continues(self, texts: Texts, atoms: Tokens, edges: np.ndarray | None) -> np.ndarray:
        """Whether each atom belongs to the word before it. The atoms numbered in `edges` do not."""
        shapes, attached = _described(texts, atoms, self._tokenizer, self.spaced_numbers)
        if edges is not None:
            attached[edges] = False
        best, back = np.empty(len(shapes) + 1), np.empty(len(shapes) + 1, np.int64)
        rules = self.known, self.addresses, self.negations
        _join(texts.buffer, atoms, shapes, attached, self._model, rules, best, back)
        return attached


def _known(tokenizer: Tokenizer) -> np.ndarray:
    return tokenizer.tokenize(Texts.pack(_SPELLINGS)).hashes
