import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.errors import DataError, OptionError
from textwren.formats import streams

PLAIN = "Ada B-PER\nflew O\n\nto O\nOslo B-LOC\n"
WORDS, TAGS = [["Ada", "flew"], ["to", "Oslo"]], [[["B-PER", "O"]], [["O", "B-LOC"]]]
FOUR = "-DOCSTART- -X- O O\n\nAda NNP I-NP I-PER\nflew VBD I-VP O\n\n-DOCSTART- -X- O O\nOslo NNP I-NP I-LOC\n"
TREEBANK = """# newdoc id = a
# text = Du 12 500 _
1-2|Du|_|_|_|_|_|_|_|_
1|De|de|ADP|P|_|3|case|_|_
2|le|le|DET|D|Number=Sing|3|det|_|_
2.1|est|_|AUX|_|_|_|_|_|_
3|12 500|_|NUM|_|_|0|root|_|NER=B-SUM
4|_|_|_|X|_|3|dep|_|_

# newdoc
1|#|_|SYM|S|_|0|root|_|_
""".replace("|", "\t")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", PLAIN),
        ("a", PLAIN.replace(" ", "\t")),
        ("a.tsv", PLAIN.replace(" ", "\t").replace("\n\n", "\n\t\n")),
        ("A.CONLL", "\ufeff" + PLAIN.replace("\n", "\r\n").rstrip()),
        ("a.conll", PLAIN.replace("\n", "\r")),
        ("a.gz", gzip.compress(PLAIN.encode())),
        ("a.txt", "\n\n" + PLAIN.replace(" ", "   ").replace("O\n", "O \n").replace("\n\n", "\n\n \n")),
        ("a.txt", PLAIN.replace(" ", "\t", 3)),
        ("a.txt", PLAIN.replace(" ", " \t ").replace("O\n", "O\t\n")),
        ("a.txt", "# id = 1\n# from the first page\n" + PLAIN),
        ("a.txt", "word tag\n" + PLAIN),
        ("a.txt", "#\thttp://x\t[2009]\n1\tAda\tB-PER\tO\n2\tflew\tO\tO\n\n1\tto\tO\tO\n2\tOslo\tB-LOC\tO\n"),
        ("a.tsv", "Token\tTag\n" + PLAIN.replace(" ", "\t")),
        ("a.csv", PLAIN.replace(" ", ",")),
        ("a.txt", PLAIN.replace(" ", ";")),
        ("a.tsv", '"Ada"\t"B-PER"\n"flew"\t"O"\n\n"to"\t"O"\n"Oslo"\t"B-LOC"\n'),
        ("a.txt", "B-PER Ada\nO flew\n\nO to\nB-LOC Oslo\n"),
        ("a.csv", "Sentence #,Word,POS,Tag\nSentence: 1,Ada,N,B-PER\n,flew,V,O\nSentence: 2,to,P,O\n,Oslo,N,B-LOC\n"),
        ("a.csv", "labels;words;sentence_id\nB-PER;Ada;0\nO;flew;0\nO;to;1\nB-LOC;Oslo;1\n"),
    ],
)
def test_layouts_of_the_same_sentences(tagged, name, content):
    read = tagged(name, content)
    assert (read.words, [layers[:1] for layers in read.tags]) == (WORDS, TAGS)


def test_odd_words_and_tags(tagged):
    read = tagged("a", "#sale O\ntoday B-SHIP-DATE\n\n# O\n\u00a0 O\na\u2028b B-cafe\u0301\nx _\n")
    assert read.words == [["#sale", "today"], ["#", "\u00a0", "a\u2028b", "x"]]
    assert read.tags == [[["O", "B-SHIP-DATE"]], [["O", "O", "B-café", None]]]
    assert "1 word with no tag, kept as context (line 4)" in read.notices


def test_documents_and_the_chunk_column(tagged):
    read = tagged("a", FOUR)
    assert (read.tags, read.documents) == ([[["I-PER", "O"]], [["I-LOC"]]], [1, 2])
    assert [record.place for record in read.records] == ["line 3", "line 7"]
    assert "words from column 1, tags from column 4" in read.reports
    assert tagged("a", PLAIN).documents == [None, None]
    assert tagged("a", PLAIN + "-DOCSTART- O\n" + PLAIN).documents == [0, 0, 1, 1]


def test_layers_are_found_and_predictions_are_not_layers(tagged):
    nested = "her N B-PER B-PER O\nson N O I-PER O\n"
    assert tagged("a", nested).tags == [[["B-PER", "O"], ["B-PER", "I-PER"], ["O", "O"]]]
    assert tagged("a", "Ada I-PER B-PER\nflew O O\n").tags == [[["I-PER", "O"]]]
    assert tagged("a", nested, tag_column=["-2", "3"]).tags == [[["B-PER", "I-PER"], ["B-PER", "O"]]]


@pytest.mark.parametrize(
    ("true", "predicted", "is_known"),
    [
        (["B-PER O", "O O", "B-LOC O"], ["B-PER", "O", "B-LOC"], False),
        (["I-PER", "O", "I-LOC"], ["B-PER", "O", "B-LOC"], False),
        (["N", "V", "N"], ["N", "V", "V"], False),
        (["N", "V", "N"], ["V", "N", "V"], True),
        (["B-PER", "O", "B-LOC"], ["O", "B-LOC", "O"], True),
    ],
)
def test_the_columns_that_predict_adds_are_not_the_truth(tagged, true, predicted, is_known):
    clean = tagged("a.conll", "".join(map("w{} {}\n".format, "abc", true)))
    both = "".join(map("w{} {} {}\n".format, "abc", true, predicted))
    read = tagged("b.conll", both, clean.layout if is_known else {"types": clean.layout["types"]})
    assert read.tags == clean.tags and "taken for predictions" in read.notices
    assert tagged("b.conll", both, tag_column=["-1"]).tags == [[predicted]]


def test_the_column_is_remembered_and_found_in_other_layouts(tagged):
    layout = tagged("a", FOUR, tag_column=["2"]).layout
    assert tagged("b", FOUR, layout).tags[0] == [["NNP", "VBD"]]
    assert tagged("b", "Ada NNP B-NP\nflew VBD B-VP\n", layout).tags == [[["NNP", "VBD"]]]
    assert tagged("b", "Ada NNP\nflew VBD\n", layout).tags == [[["NNP", "VBD"]]]
    assert tagged("b", FOUR, layout, tag_column=["3"]).tags[0] == [["I-NP", "I-VP"]]
    keyed = "x1 Ada B-PER\nx2 flew O\n"
    assert tagged("b", keyed, tagged("a", keyed, word_column="2").layout).words == WORDS[:1]
    fine = tagged("a", TREEBANK, tag_column=["XPOS"]).layout
    assert tagged("b", TREEBANK, fine).tags[0] == [["P", "D", None, "X"]]
    assert tagged("b", PLAIN, fine).tags == TAGS


def test_conllu(tagged):
    read = tagged("a", TREEBANK)
    first = read.records[0]
    assert read.words == [["De", "le", "12 500", "_"], ["#"]]
    assert (first.tags, first.text, first.multiwords) == ([["ADP", "DET", "NUM", None]], "Du 12 500 _", [(0, 2, "Du")])
    assert (read.documents, first.source.first, first.source.word_lines) == ([1, 2], 3, [1, 2, 4, 5])
    assert tagged("a", TREEBANK, tag_column=["feats"]).tags[0] == [["_", "Number=Sing", "_", "_"]]
    assert tagged("a", TREEBANK, tag_column=["ner"]).tags[0] == [["O", "O", "B-SUM", "O"]]
    with pytest.raises(OptionError, match="upos, xpos, feats"):
        tagged("a", TREEBANK, tag_column=["head"])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("-DOCSTART- O\n\n", {}, "no annotated sentences"),
        ("word,tag\n", {}, "no rows below"),
        (b"\0\1\2" * 99, {}, "binary"),
        (PLAIN.encode() + b"caf\xe9 O\n", {}, "line 6.*--encoding"),
        (PLAIN + "New York B-LOC\n", {}, "line 6: 3 columns, where the file has 2"),
        (PLAIN + "York\n", {}, "line 6: 1 column,"),
        ("Ada\nflew\n", {}, "words with no tags"),
        ("Ada _\nflew _\n", {}, "all their tags are missing"),
        ("Ada flew to Oslo.\nThen she came home again.\n", {}, "doesn't seem to hold tagged"),
        ("my card is lost\tcard\nI want a refund\trefund\n", {}, "which field holds the tags"),
        (PLAIN, {"tag_column": ["3"]}, "no column '3'"),
        (PLAIN, {"tag_column": ["1"]}, "holds the words"),
        (TREEBANK.replace("\n\n# newdoc", ""), {}, "line 9: the id is '1', where 5"),
        (TREEBANK.replace("\tdet\t_", "\tdet"), {}, "line 5: CoNLL-U has 10 columns"),
        (TREEBANK.replace("1-2", "1-9"), {}, "line 3"),
    ],
)
def test_mistakes(tagged, content, options, message):
    with pytest.raises(DataError, match=message):
        tagged("a.txt", content, **options)


WORD = st.text('ab#_-é"{[,\u00a0\u2028😀', min_size=1, max_size=4)
SENTENCES = st.lists(
    st.lists(st.tuples(WORD, st.sampled_from(["O", "B-X", "I-X"])), min_size=2, max_size=5), min_size=1
)


@settings(max_examples=60)
@given(SENTENCES, st.sampled_from(" \t"), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 7))
def test_any_sentences_come_back_across_blocks(tagged, sentences, separator, end, block):
    content = end.join("".join(separator.join(row) + end for row in rows) for rows in sentences)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_ROWS", block)
        read = tagged("a.txt", content)
    assert [list(zip(record.words, *record.tags, strict=True)) for record in read.records] == sentences
