"""Corpora as users have them, and the options that say how text is split."""

import gzip

import numpy as np
import pytest

from textwren import DataError, LanguageModel, load
from textwren.progress import Listener
from textwren.tasks.lines import read_lines

LINES = ['a, b "é', "b,\té\u2028a", "", "a, a b"]
TEXT = "\n".join(LINES) + "\n"


def assert_same(first, second):
    models = [LanguageModel(order=3, threads=1).fit(lines) for lines in (first, second)]
    assert models[0].vocabulary_ == models[1].vocabulary_
    np.testing.assert_array_equal(models[0].logprob(LINES), models[1].logprob(LINES))


@pytest.mark.parametrize(
    "content",
    [
        *(text.encode() for text in (TEXT, TEXT[:-1], "\ufeff" + TEXT)),
        *(TEXT.replace("\n", end).encode() for end in ("\r\n", "\r")),
        gzip.compress(TEXT.encode()),
    ],
    ids=["clean", "no last line end", "bom", "crlf", "cr", "gzip"],
)
def test_files_as_they_come(tmp_path, content):
    (tmp_path / "c.TXT").write_bytes(content)
    assert_same(tmp_path / "c.TXT", LINES)


def test_bad_bytes_name_the_line(tmp_path):
    (tmp_path / "c.txt").write_bytes("a\né\n".encode("latin-1"))
    with pytest.raises(DataError, match=r"c\.txt.*line 2.*--encoding"):
        read_lines(tmp_path / "c.txt")
    assert list(read_lines(tmp_path / "c.txt", encoding="latin-1")) == ["a", "é"]


@pytest.mark.parametrize("content", [b"", b"\n \n", b"<s> </s>\n", b"\0\1\2\0" * 50])
def test_files_with_no_text_are_refused(tmp_path, content):
    (tmp_path / "c.txt").write_bytes(content)
    with pytest.raises(DataError, match=r"empty|no words|binary"):
        LanguageModel().fit(tmp_path / "c.txt")


def test_iterables_and_lists_of_words():
    assert_same(iter(LINES), LINES)
    assert_same([["a", "b"], ["b"]], ["a b", "b"])
    assert_same([np.array(["a", "b"]), np.array(["b"])], ["a b", "b"])
    assert_same([["a", "b"], None], ["a b", ""])
    assert_same(["b", ["a", "b"]], ["b", "a b"])
    with pytest.raises(DataError, match="one string"):
        LanguageModel().fit("corpus.txt")


def test_a_line_of_a_million_words():
    model = LanguageModel(model="mle", order=2, threads=1).fit(["a b " * 499_999 + "a z"])
    assert dict(model.next_words("a"))["z"] == pytest.approx(1 / 500_000, rel=1e-4)


@pytest.mark.parametrize("lines", [["a"], ["the dog", "a cat"], list("abcabca")])
def test_too_little_text_for_discounts(lines):
    listener, notices = Listener(), []
    listener.notice = notices.append
    model = LanguageModel().fit(lines, listener=listener)
    assert sum("discounts" in notice for notice in notices) == 1
    assert [model.next_distribution(prompt).sum() for prompt in ("", "a", "x y")] == pytest.approx([1] * 3)


@pytest.mark.parametrize("tokenizer", ["whitespace", "words", "characters"])
def test_marks_in_the_text(tokenizer):
    plain = ["a <unk> b", "b a"]
    wrapped = [f"<s> {line} </s>" for line in plain]
    first, second = (LanguageModel(model="mle", order=2, tokenizer=tokenizer).fit(each) for each in (plain, wrapped))
    assert first.vocabulary_ == second.vocabulary_
    assert set(first.vocabulary_) - {"▁"} == {"<unk>", "<s>", "</s>", "a", "b"}
    np.testing.assert_array_equal(first.logprob(wrapped), second.logprob(plain))
    assert first.logprob("a x b") == first.logprob("a <unk> b") > -np.inf


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "The dog's <unk>"),
        ({"lowercase": True}, "the dog's <unk>"),
        ({"alphabet": "abdeghos-]^"}, "he dog s"),
        ({"vocabulary": ["The", "Bé!"]}, "The <unk> Bé!"),
        ({"tokenizer": "words", "lowercase": True, "vocabulary": ["THE", "bé", "!"]}, "the <unk> <unk> <unk> bé !"),
        ({"tokenizer": "characters"}, "T h e ▁ d o g ' s ▁ <unk> <unk> <unk>"),
    ],
)
def test_splitting_options_are_saved(tmp_path, options, words):
    LanguageModel(**options).fit(["The dog's bed", "a dog"]).save(tmp_path / "m.wren")
    found = [word for word, _ in load(tmp_path / "m.wren").word_logprobs("The dog's Bé!")]
    assert found == [*words.split(), "</s>"]


def test_the_vocabulary_keeps_the_commonest_words_of_the_training_text():
    for options in ({"max_words": 2}, {"min_count": 2}):
        assert LanguageModel(**options).fit(["x a b", "b a y a"], dev=["z z z z"]).vocabulary_[3:] == ["a", "b"]


def test_characters_can_be_scored_one_at_a_time():
    model = LanguageModel(tokenizer="characters").fit(["ab ba", "a b"])
    state, total = model.start(), 0
    for letter in [*"ab b", "</s>"]:
        score, state = model.step(state, letter)
        total += score
    assert total == pytest.approx(model.logprob("ab b"))
    assert model.generate("ab ", beam=1) == "ba"
