import itertools
import json
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textwren.data import Texts, offsets_of
from textwren.text.segmenter import Segmenter
from textwren.text.tokenizer import Tokenizer
from textwren.text.words import Sentences

ENGLISH = [
    "The U.S. economy grew 3.5 % , Prof. Lee said .",
    "I do n't like Ada 's long - term plan .",
    "Ask @ada or @bob about the #sale and the #news .",
    "We can not read http://example.org/a today .",
    *["It is a cat , and it sleeps ."] * 5,
]
FRENCH = [
    "Il parle de le chat et de les chiens .",
    "L' homme a vu l' arc-en-ciel de le porte-avions .",
    "Il vient de les Alpes avec des amis et 12_500 euros .",
    "Le chat de les voisins - un grand-père - dort .",
]
CONTRACTIONS = [("du", ["de", "le"])] * 2 + [("des", ["de", "les"])] * 3


def taught(lines, multiwords=()):
    sentences, numbers = [[word.replace("_", " ") for word in line.split()] for line in lines], {}
    flat = np.array([numbers.setdefault(word, len(numbers)) for words in sentences for word in words], np.int32)
    gold = Sentences(offsets_of(list(map(len, sentences))), flat, Texts.pack(list(numbers)))
    return Segmenter.learn(gold, list(multiwords), None, None)


def unpack(found):
    """For each text, its sentences as lists of (word, start, end)."""
    spellings = list(found.sentences.words)
    assert len(set(spellings)) == len(spellings)
    words = [spellings[number] for number in found.sentences.numbers]
    words = list(zip(words, found.starts.tolist(), found.ends.tolist(), strict=True))
    sentences = [words[start:stop] for start, stop in itertools.pairwise(found.sentences.offsets)]
    return [sentences[start:stop] for start, stop in itertools.pairwise(found.firsts)]


def cut(segmenter, text, spans=None):
    return [" ".join(word for word, _, _ in each) for each in unpack(segmenter.split(Texts.one(text), spans))[0]]


def spans_of(texts, names):
    found = [(row, *at.span()) for row, text in enumerate(texts) for name in names for at in re.finditer(name, text)]
    return np.array(found, np.int64)


@pytest.fixture(scope="module")
def plain():
    return Segmenter.learn(None, [], None, None)


@pytest.fixture(scope="module")
def english():
    return taught(ENGLISH, [("don't", ["do", "n't"]), ("Ada's", ["Ada", "'s"]), ("cannot", ["can", "not"])])


@pytest.fixture(scope="module")
def french():
    return taught(FRENCH, CONTRACTIONS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The U.K. grew 12.25%.", "The U.K. grew 12.25 % ."),
        ("Eve\u2019s short-lived plan ISN\u2019T done", "Eve \u2019s short - lived plan IS N\u2019T done"),
        ("Cannot ask @eve, #deal!", "Can not ask @eve , #deal !"),
        ("(see https://a.example/b-c?d=1&e=2).", "( see https://a.example/b-c?d=1&e=2 ) ."),
        ("Write to <ada.l-1@mail.example.org>.", "Write to < ada.l-1@mail.example.org > ."),
    ],
)
def test_unseen_words_are_cut_like_those_of_training(english, text, expected):
    assert cut(english, text) == [expected]


def test_other_data_gives_other_words(french):
    assert cut(french, "L\u2019ami du sous-marin, www.a.fr") == ["L\u2019 ami de le sous-marin , www . a . fr"]
    assert [word for word, _, _ in unpack(french.split(Texts.one("3\u00a0000 ou 7 20")))[0][0]][:2] == [
        "3\u00a0000",
        "ou",
    ]


def test_multiword_tokens_share_their_place_and_heed_the_word_before(french):
    assert unpack(french.split(Texts.one("é Du thé"))) == [[[("é", 0, 1), ("De", 2, 4), ("le", 2, 4), ("thé", 5, 8)]]]
    assert cut(french, "près des arbres avec des fleurs") == ["près de les arbres avec des fleurs"]
    assert cut(taught([*FRENCH, "des des des"], CONTRACTIONS), "près des arbres") == ["près des arbres"]


def test_words_of_a_script_without_spaces():
    segmenter = taught(["我 喜欢 北京 。", "他 在 上海 学习 。", "我 在 北京 。"])
    assert cut(segmenter, "他喜欢上海。我在北京学习。") == ["他 喜欢 上海 。", "我 在 北京 学习 。"]


def test_a_run_of_one_symbol_is_a_word_of_any_length():
    assert cut(taught(["a *** b", "a *** b ******"]), "c ******* d") == ["c ******* d"]


@pytest.mark.parametrize(
    "marked",
    [
        "It rained. |We left! |Why? |Well… |So.",
        'He said "Run." |"No," she said. (and left.) |Then',
        "« Oui. » |Il part.",
        "„Nein.“ |Er ging.",
        "A line that is\nWrapped, or\r\nWrapped.\n|Next",
        "Title\n \n|body\r\n\r\n|more",
        "J. R. Smith met Dr. Who, e.g. Tom, approx. ten times.Really",
        "他说。」|“好\uff01”|走",
        "यह है। |वह है।",
        "هل أنت؟ |نعم",
    ],
)
def test_sentence_breaks(plain, marked):
    text = marked.replace("|", "")
    found = [text[each[0][1] : each[-1][2]] for each in unpack(plain.split(Texts.one(text)))[0]]
    assert found == [part.strip() for part in marked.split("|")]


def test_stops_inside_training_spans_or_sentences_end_no_sentence(plain):
    texts = ["😀 Am 1. Januar kam Prof. Meier.", "Er mag Yahoo! Deutschland. Sie nicht."]
    spans = spans_of(texts, ["1. Januar", "Januar", "Prof. Meier", "Yahoo! Deutschland"])
    from_texts = Segmenter.learn(None, [], Texts.pack(texts), spans)
    from_words = taught(["Am 1. Januar kam Prof. Meier .", "Er mag Yahoo ! Deutschland .", *["Sie nicht ."] * 5])
    text = "Am 24. Mai war Prof. Kurz bei Yahoo! Japan. Es war 1999. Meier. Gut."
    assert [len(cut(each, text)) for each in (plain, from_texts, from_words)] == [7, 4, 4]


def test_a_pair_from_training_holds_where_its_stop_usually_ends_a_sentence():
    segmenter = taught(["Am 1. Januar .", *["Es sind 12 ."] * 9])
    assert [len(cut(segmenter, f"Es sind 3. {word}")) for word in ("Januar", "Gut")] == [1, 2]


def test_given_spans_hold_sentences_together_and_words_apart(english):
    texts = ["skipped é", "é", "Né U.S. don't. Stop\n\nhere. Go"]
    spans = spans_of(texts[1:], ["U", "don", r"t\. Stop\s+here"])
    found = unpack(english.split(Texts.pack(texts)[1:], spans))[1]
    assert [each[-1][0] for each in found] == [".", "Go"]
    assert {start for _, start, _ in found[0]} >= set(spans[:, 1])
    assert {end for _, _, end in found[0]} >= set(spans[:, 2])


def test_long_sentences_are_cut_at_the_best_place(plain, english):
    def lengths(text, spans=None, segmenter=plain):
        return np.diff(segmenter.split(Texts.one(text), spans).sentences.offsets).tolist()

    assert lengths("a " * 1000) == [1000]
    assert lengths("a " * 699 + ", " + "a " * 600) == [700, 600]
    assert lengths("a " * 600 + "\n" + "a " * 99 + ", " + "a " * 600) == [600, 700]
    assert lengths("a " * 1200, np.array([[0, 1980, 2019]])) == [990, 210]
    assert lengths("a " * 1300, np.array([[0, 0, 2399]])) == [1200, 100]
    assert lengths("a " * 999 + "don't", segmenter=english) == [999, 2]
    assert lengths("a" * 300_000) == [1]
    assert lengths("." * 100_000, segmenter=english) == [1000] * 100


PIECES = [*"aZn't.!。 \n-@1😀\u200d\u200b\u0301\ud800İﬁ中", "don't", "cannot", "www.", "http://", "U.S.", "\n\n"]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), max_size=4)


@given(TEXTS)
def test_words_are_slices_that_cover_the_tokens(plain, english, texts):
    packed = Texts.pack(texts)
    tokens = Tokenizer().tokenize(packed)
    atoms = list(packed.cut(tokens.starts, tokens.ends))
    assert [word for text in unpack(plain.split(packed)) for each in text for word, _, _ in each] == atoms
    found = unpack(english.split(packed))
    for text, sentences, (first, stop) in zip(texts, found, itertools.pairwise(tokens.offsets), strict=True):
        words = list(itertools.chain(*sentences))
        assert all(sentences)
        assert all(word and text[start:end] == word for word, start, end in words)
        assert "".join(word for word, _, _ in words) == "".join(atoms[first:stop])
        assert unpack(english.split(Texts.one(text))) == [sentences]


def test_threads_agree(french):
    texts = [Texts.pack([f"L'ami du {number}. Oui."] * 200) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(unpack, pool.map(french.split, texts))) == [unpack(french.split(each)) for each in texts]


def test_state_restores_the_segmenter(plain, english, french):
    for segmenter in (plain, english, french):
        arrays = []
        stored = json.dumps(segmenter.state(), default=lambda array, to=arrays: to.append(array) or {"$": 0})
        state = json.loads(stored, object_hook=lambda each, of=arrays: of.pop(0) if "$" in each else each)
        text = "Prof. Ada doesn't mail a@b.org. L'ami du 12 500 avec des"
        assert cut(Segmenter.from_state(state), text) == cut(segmenter, text)


@pytest.mark.parametrize(
    ("part", "name", "damage"),
    [
        ("joiner", "scores", lambda scores: scores[:-1]),
        ("joiner", "scores", lambda scores: scores * np.float32("nan")),
        ("joiner", "keys", lambda keys: keys.astype(np.float64)),
        ("expander", "expansions", lambda expansions: expansions[:-1]),
        ("expander", "expansions", lambda expansions: [[surface, []] for surface, _ in expansions]),
    ],
)
def test_damaged_state_is_refused(french, part, name, damage):
    state = french.state()
    state[part][name] = damage(state[part][name])
    with pytest.raises(ValueError, match="its segmenter"):
        Segmenter.from_state(state)
