from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textwren import DataError
from textwren.formats.nbest import read_nbest
from textwren.options.reading import ReadOptions
from textwren.progress import Listener
from textwren.tasks.reranking import edit_distance


@given(*[st.lists(st.sampled_from("abc"), max_size=7)] * 2)
def test_edit_distance(said, true):
    @cache
    def plain(i, j):
        if not i or not j:
            return i + j
        return min(plain(i - 1, j) + 1, plain(i, j - 1) + 1, plain(i - 1, j - 1) + (said[i - 1] != true[j - 1]))

    assert edit_distance(said, true) == plain(len(said), len(true))


def test_totals_are_the_weighted_sum(trigrams):
    hypotheses = [("dog the is", -1.0), ("the dog is eating", -2.0), ("", -3.0)]
    totals = {text: score + 0.5 * trigrams.logprob(text) + 0.2 * len(text.split()) for text, score in hypotheses}
    ranked, empty = trigrams.rerank([hypotheses, []], lm_weight=0.5, length_weight=0.2)
    assert [each["text"] for each in ranked] == sorted(totals, key=totals.get, reverse=True)
    assert {each["text"]: each["total"] for each in ranked} == pytest.approx(totals)
    assert empty == trigrams.rerank([]) == []
    assert [each["index"] for each in trigrams.rerank([hypotheses], lm_weight=0)[0]] == [0, 1, 2]


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
def test_fitted_weights_find_the_references(trigrams, scale):
    # The first list needs the model, and the second its own scores.
    lists = [
        [("the is dog eating", -1 * scale), ("the dog is eating", -2 * scale)],
        [("the rare1 is sleeping", -1 * scale), ("the cat is sleeping", -3 * scale)],
    ]
    references = ["the dog is eating", "the rare1 is sleeping"]
    weights = trigrams.fit_rerank_weights(lists, references)
    assert [ranked[0]["text"] for ranked in trigrams.rerank(lists, **weights)] == references
    with pytest.raises(DataError, match="2 lists but 1 reference"):
        trigrams.fit_rerank_weights(lists, references[:1])


@pytest.mark.parametrize("lists", [["a b", "b a"], [[("a", "high")]], [[("a", float("nan"))]], [[1]]])
def test_misshapen_lists_are_refused(trigrams, lists):
    with pytest.raises(DataError):
        trigrams.rerank(lists)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.txt", "0 ||| a b ||| lm= -3 ||| -1\n1 ||| c ||| lm= -1 ||| -3\n\n0 |||  ||| lm= 0 ||| -2.5 ||| 0-0\n"),
        ("n.txt", "\ufeff0|||a b|||-1\r\n0||||||-2.5\r\n1|||c|||-3"),
        ("n.csv", "Score,ID,text\n-1,0,a b\n-2.5,0,\n-3,1,c\n"),
        ("n.tsv", "id\thypothesis\tscore\n0\ta b\t-1\n0\t\t-2.5\n1\tc\t-3\n"),
        (
            "n.jsonl",
            '{"id":0,"text":"a b","score":-1}\n{"id":0,"text":"","score":-2.5}\n{"id":1,"text":"c","score":-3}',
        ),
    ],
)
def test_list_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    lists = read_nbest(tmp_path / name, ReadOptions(), Listener())
    assert [each.hypotheses for each in lists] == [[("a b", -1), ("", -2.5)], [("c", -3)]]


@pytest.mark.parametrize("line", ["a b", "0 ||| a ||| high", " ||| a ||| -1"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "n.txt").write_text(f"0 ||| a ||| -1\n{line}\n")
    with pytest.raises(DataError, match="line 2"):
        read_nbest(tmp_path / "n.txt", ReadOptions(), Listener())
