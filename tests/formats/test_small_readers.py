"""Word questions, n-best lists and tables of numbers, as people save them."""

import pytest

from textwren.errors import DataError
from textwren.formats.graphs import looks_like_penman
from textwren.formats.nbest import read_nbest
from textwren.formats.word_questions import read_questions
from textwren.options.reading import ReadOptions
from textwren.progress import Listener
from textwren.tasks.unlabelled import read_unlabelled


@pytest.mark.parametrize(
    "content",
    [
        "cat dog 7.5\nsun moon 5\n",
        "My ratings\nExported today\n\nWord 1;Word 2;Human (mean)\ncat;dog;7,5\nsun;moon;5\n",
        "word1\tword2\tPOS\tscore\ncat\tdog\tN\t7.5\nsun\tmoon\tN\t5\n",
    ],
)
def test_titles_and_headers_above_similarities(save, content):
    assert read_questions(save("a", content), "utf-8")[0] == [["cat", "dog", 7.5], ["sun", "moon", 5]]


@pytest.mark.parametrize(
    "content",
    [*(f"cat\tdog\t{cell}\nsun\tmoon\t5\n" for cell in ("", "NA", "nan", "#DIV/0!", "7.5?")), "a b c d e\na b c d\n"],
)
def test_a_first_question_with_a_mistake_is_no_header(save, content):
    with pytest.raises(DataError, match="line 1"):
        read_questions(save("a", content), "utf-8")


def test_scores_from_a_spreadsheet(save):
    (found,) = read_nbest(save("a.csv", "id;text;score\n1;a b;-1,5\n1;a c;\u22122\n"), ReadOptions(), Listener())
    assert found.hypotheses == [("a b", -1.5), ("a c", -2)]


def test_tables_of_numbers(save):
    assert read_unlabelled(save("a.csv", "x,y,\n1,5,\n3,4,\nTotal,9,\n")).texts.tolist() == [[1, 5], [3, 4]]
    with pytest.raises(DataError, match="line 3, column 'y': 'NA'"):
        read_unlabelled(save("a.csv", "x,y\n1,5\n3,NA\n2,4\n"))


def test_prose_with_a_bracket_and_a_slash_is_no_graph():
    assert not looks_like_penman(["(Laughter / applause follows"])
    assert looks_like_penman(["(w / want-01 :ARG0 (b / boy)"]) and looks_like_penman(["(w / want-01"])
