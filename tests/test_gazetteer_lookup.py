import random
import re
import unicodedata

import numpy as np
import pytest

from textwren.data import Texts, offsets_of
from textwren.errors import DataError, OptionError
from textwren.formats.model_file import read_model, write_model
from textwren.text.gazetteer import MAX_ATOMS, Gazetteer
from textwren.text.words import Sentences


def sentences_of(sentences):
    words = {}
    numbers = [words.setdefault(word, len(words)) for sentence in sentences for word in sentence]
    return Sentences(offsets_of(list(map(len, sentences))), np.array(numbers, np.int32), Texts.pack(list(words)))


def found(gazetteer, *sentences, ignore_case=False):
    matches = zip(*gazetteer.matches(sentences_of(sentences), ignore_case), strict=True)
    return [(start, end, gazetteer.labels[label], share) for start, end, label, share in matches]


def atoms(text):
    return re.findall(r"[a-z0-9\u0301]+|\S", unicodedata.normalize("NFKD", text.replace("\u200b", "")).casefold())


def fits(name, words, ignore_case):
    text = " ".join(words)
    if not atoms(words[0]) or not atoms(words[-1]) or atoms(name) != atoms(text):
        return False
    return ignore_case or name == name.lower() or (text.isupper() if name.isupper() else text != text.lower())


def reference(lists, sentences, ignore_case):
    matches, first = [], 0
    for words in sentences:
        start = 0
        while start < len(words):
            for end in range(len(words), start, -1):
                labels = [k for k, names in lists.items() if any(fits(n, words[start:end], ignore_case) for n in names)]
                if labels:
                    matches.append((first + start, first + end, labels[0], 1 / len(labels)))
                    break
            start = end
        first += len(words)
    return matches


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_brute_force(seed):
    rng = random.Random(seed)
    pieces = ["ab", "Ab", "AB", "ＡＢ", "é", "E\u0301", "-", "城", "7", "ab-", "-é", "AB-É", "ab ab", "\u200b"]
    lists = {k: [" ".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(9)] for k in "XYZ"}
    sentences = [rng.choices(pieces, k=rng.randint(0, 9)) for _ in range(20)]
    gazetteer = Gazetteer.of(lists)
    for ignore_case in (False, True):
        expected = reference(lists, sentences, ignore_case)
        assert expected
        assert found(gazetteer, *sentences, ignore_case=ignore_case) == expected
    marks = np.zeros((sum(map(len, sentences)), 3), np.uint8)
    for column, label in enumerate(lists):
        for start, end, _, _ in reference({label: lists[label]}, sentences, True):
            marks[start:end, column] = [1, *[2] * (end - start - 2), 3] if end > start + 1 else 4
    assert gazetteer.marks(sentences_of(sentences)).tolist() == marks.tolist()


def test_words_may_be_cut_any_way_but_matches_keep_to_their_edges():
    gazetteer = Gazetteer.of({"ORG": ["Coca-Cola Co.", "Pepsi"]})
    cut = found(gazetteer, ["Coca-Cola", "Co."], ["Coca", "-", "Cola", "Co", "."])
    assert cut == [(0, 2, "ORG", 1), (2, 7, "ORG", 1)]
    assert found(gazetteer, ["Pepsi-Cola", "ex-Pepsi", "Coca-Cola"], ["Co."]) == []


def test_capitals():
    gazetteer = Gazetteer.of({"A": ["US", "Cook", "oslo"], "B": ["cook"]})
    words = ["us", "Us", "US", "cook", "COOK", "OSLO"]
    assert found(gazetteer, words) == [(2, 3, "A", 1), (3, 4, "B", 1), (4, 5, "A", 0.5), (5, 6, "A", 1)]
    assert len(found(gazetteer, words, ignore_case=True)) == 6


def test_nothing_to_find_or_to_search():
    for lists in ({}, {"A": []}, {"A": ["", " "]}):
        gazetteer = Gazetteer.from_state(Gazetteer.of(lists).state())
        assert (len(gazetteer), found(gazetteer, ["a", ""]), found(gazetteer)) == (0, [], [])
        assert gazetteer.marks(sentences_of([["a"], []])).shape == (1, len(lists))


def test_limits():
    lists = {f"L{i}": [f"n{i}", "all"] for i in range(64)}
    gazetteer = Gazetteer.from_state(Gazetteer.of(lists).state())
    assert found(gazetteer, ["n63", "all"]) == [(0, 1, "L63", 1), (1, 2, "L0", 1 / 64)]
    with pytest.raises(OptionError, match="65 labels"):
        Gazetteer.of({**lists, "more": ["x"]})
    nested = Gazetteer.of({"A": ["a " * count for count in range(1, MAX_ATOMS + 1)]})
    assert [end for _, end, _, _ in found(nested, ["a"] * (MAX_ATOMS + 5))] == [MAX_ATOMS, MAX_ATOMS + 5]
    with pytest.raises(DataError, match="Name 2 of the list A, which starts 'a a"):
        Gazetteer.of({"A": ["b", "a " * (MAX_ATOMS + 1)]})
    with pytest.raises(DataError, match="one string"):
        Gazetteer.of({"A": "Oslo"})


def test_works_from_the_mapped_file(tmp_path):
    write_model(tmp_path / "g.wren", Gazetteer.of({"B": (f"Name {i}" for i in range(5000)), "A": ["x"]}).state())
    state = read_model(tmp_path / "g.wren")
    gazetteer = Gazetteer.from_state(state)
    assert np.shares_memory(gazetteer.state()["slots"], state["slots"])
    assert (len(gazetteer), gazetteer.labels) == (5001, ["B", "A"])
    assert found(gazetteer, *(["Name", str(i)] for i in range(6000))) == [
        (i, i + 2, "B", 1) for i in range(0, 10000, 2)
    ]


@pytest.mark.parametrize(
    ("part", "damage"),
    [
        ("labels", lambda labels: labels[:1]),
        ("masks", lambda masks: masks[:1]),
        ("masks", lambda masks: masks[:, :2]),
        ("masks", lambda masks: masks.astype(np.uint8)),
        ("slots", lambda slots: slots | np.uint64(1)),
        ("size", lambda size: -size),
    ],
)
def test_damage_is_refused(part, damage):
    state = Gazetteer.of({"A": ["a b"], "B": ["c"]}).state()
    with pytest.raises(ValueError, match="its "):
        Gazetteer.from_state({**state, part: damage(state[part])})
