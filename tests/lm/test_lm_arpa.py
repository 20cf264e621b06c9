import gzip
import re

import numpy as np
import pytest

from textwren import LanguageModel, TextwrenError, load
from textwren.progress import Listener
from textwren.tasks.language_files import merged, mix

ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=2

\\1-grams:
-2\t<unk>\t0
-99\t<s>\t-0.5
-1\t</s>\t0
-0.6\ta\t-0.25
-0.7\té\t-0.125

\\2-grams:
-0.3\t<s> a\t-0.1
-0.4\ta é\t-0.2
-0.2\té </s>\t0

\\3-grams:
-0.05\t<s> a é
-0.01\ta é </s>

\\end\\
"""
# Worked out by hand.
SCORES = {"a é": -0.36, "é a": -0.5 - 0.7 - 0.125 - 0.6 - 0.25 - 1, "a x": -0.3 - 0.1 - 0.25 - 2 - 1, "": -1.5}


def read(tmp_path, content, name="m.arpa", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(tmp_path / name, threads=1, **options)


SAME = {
    "clean": ARPA,
    "spaces": ARPA.replace("\t", "  "),
    "padded counts": ARPA.replace("=", "=     ").replace("ngram", "ngram "),
    "no blank lines": ARPA.replace("\n\n", "\n"),
    "no back-offs": ARPA.replace("\t0\n", "\n"),
    "text first": "Made by a toolkit, with \\1-grams: and\nngram 1=7\n\n" + ARPA,
    "capitals": ARPA.replace("<unk>", "<UNK>"),
    "exponents": ARPA.replace("-0.05", "-5E-02").replace("-99", "-inf"),
    "trailing spaces": ARPA.replace("\n", " \n"),
    "no last line end": ARPA.strip(),
    "crlf": ARPA.replace("\n", "\r\n"),
    "cr": ARPA.replace("\n", "\r"),
    "bom": "\ufeff" + ARPA,
    "gzip": gzip.compress(ARPA.encode()),
    "empty order": ARPA.replace("3=2", "3=2\nngram 4=0").replace("\\end", "\\4-grams:\n\\end"),
}


@pytest.mark.parametrize("block", [1 << 21, 41])
@pytest.mark.parametrize("name", ["m.arpa", "m.lm"])
@pytest.mark.parametrize("kind", SAME)
def test_dialects_score_alike(tmp_path, monkeypatch, kind, name, block):
    monkeypatch.setattr("textwren.formats.arpa._BLOCK_BYTES", block)
    model = read(tmp_path, SAME[kind], name + ".gz" * (kind == "gzip"))
    np.testing.assert_allclose(model.logprob(list(SCORES)), list(SCORES.values()), atol=1e-5)


def test_no_unknown_word(tmp_path):
    model = read(tmp_path, ARPA.replace("1=5", "1=4").replace("-2\t<unk>\t0\n", ""))
    assert model.logprob("a x") == pytest.approx(SCORES["a x"] - 98)


@pytest.mark.parametrize(("gone", "score"), [("-0.3\t<s> a\t-0.1\n", -1.16), ("-0.2\té </s>\t0\n", -0.36)])
def test_pruned_contexts(tmp_path, gone, score):
    model = read(tmp_path, ARPA.replace("2=3", "2=2").replace(gone, ""))
    model.save(tmp_path / "again.arpa")
    for each in (model, load(tmp_path / "again.arpa")):
        assert each.logprob("a é") == pytest.approx(score)
        assert dict(each.next_words("a é"))["</s>"] == pytest.approx(10**-0.01)


@pytest.mark.parametrize("order", [1, 12])
def test_lowest_and_high_orders(tmp_path, order):
    counts = "".join(f"ngram {n}={1 + (n == 1)}\n" for n in range(1, order + 1))
    sections = "".join(f"\\{n}-grams:\n{-1 / n}\t{'a ' * n}\n" for n in range(2, order + 1))
    model = read(tmp_path, f"\\data\\\n{counts}\\1-grams:\n-1\ta\n-2\t</s>\n{sections}\\end\\\n")
    assert model.logprob("a " * 14) == pytest.approx(-2 - sum(1 / min(n, order) for n in range(1, 15)))


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_need_the_option(tmp_path, encoding):
    with pytest.raises(TextwrenError, match=r"m\.arpa.*--encoding"):
        read(tmp_path, ARPA.encode(encoding))
    assert read(tmp_path, ARPA.encode(encoding), "m.lm", encoding=encoding).logprob("a é") == pytest.approx(-0.36)


def test_an_unknown_encoding_is_refused(tmp_path):
    with pytest.raises(TextwrenError, match="encoding"):
        read(tmp_path, ARPA, "m.lm", encoding="klingon")


def test_a_file_cut_short_says_so(tmp_path):
    for length in range(ARPA.index("\\end")):
        with pytest.raises(TextwrenError, match=r"cut short|empty"):
            read(tmp_path, ARPA[:length])


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("-0.4", "-0.x", "line 15"),
        ("-0.4", "0.4", "line 15"),
        ("-0.4", "nan", "line 15"),
        ("a é\t-0.2", "a b\t-0.2", "line 15.*'b'"),
        ("a é\t-0.2", "a", "line 15"),
        ("\\3-grams", "\\7-grams", "line 18"),
        ("2=3", "2=2", "damaged"),
        ("2=3", "2=" + "9" * 30, "cut short"),
    ],
)
def test_damage_is_named(tmp_path, good, bad, message):
    with pytest.raises(TextwrenError, match=message):
        read(tmp_path, ARPA.replace(good, bad))


@pytest.mark.parametrize(
    "options",
    [{}, {"order": 2}, {"prune": [0, 1, 2]}, {"model": "add-k", "order": 3}, {"model": "interpolated"}, None],
    ids=str,
)
def test_kenlm_agrees_on_an_export(tmp_path, zipf, options):
    kenlm, path, tests = pytest.importorskip("kenlm"), tmp_path / "m.arpa", [*zipf(seed=2), "w0 novel w1"]
    model = LanguageModel(threads=1, **(options or {})).fit(zipf())
    if options is None:
        model = merged(mix([model, LanguageModel(order=2).fit(zipf(words=90, seed=1))], weights=[0.5, 0.5]))
    model.save(path)
    unigrams = path.read_text().split("\\1-grams:\n")[1].split("\n\n")[0].split("\n")
    assert all(re.fullmatch(r"[-\d.]+\t\S+\t[-\d.]+", line) for line in unigrams)
    for found in (list(map(kenlm.Model(str(path)).score, tests)), load(path).logprob(tests)):
        np.testing.assert_allclose(found, model.logprob(tests), atol=1e-4)


def test_odd_words_survive_an_export(tmp_path):
    lines = ["\\end\\ -1.5 \\data\\ 城市", "a\u00a0b \x01 c\u2028d \x1c \x85 -inf", "a\0b \ufeff \x7f"]
    model = LanguageModel(order=3).fit(lines)
    model.save(tmp_path / "m.arpa.gz")
    loaded = load(tmp_path / "m.arpa.gz")
    assert loaded.vocabulary_ == model.vocabulary_
    np.testing.assert_allclose(loaded.logprob(lines), model.logprob(lines), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"lowercase": True}, "--lowercase"), ({"max_words": 5}, "<unk>"), ({"model": "mle"}, "zero")],
)
def test_an_export_says_what_it_loses(tmp_path, animals, options, reason):
    listener, notices = Listener(), []
    listener.notice = notices.append
    LanguageModel(**options).fit(animals).save(tmp_path / "m.arpa", listener=listener)
    assert [reason in notice for notice in notices] == [True]
