import itertools
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textwren.data import Texts
from textwren.text.tokenizer import Tokenizer

# Characters of Unicode 3.2 have the same properties in every Python.
OLD = st.characters(max_codepoint=0xFFFF).filter(lambda c: unicodedata.ucd_3_2_0.category(c) != "Cn")
MIXED = st.text("abZé9жЖλ \t\n\u00a0\u3000.,!€城市", max_size=30)
RULES = {"words": r"[城市]|[^\W城市]+|\S", "whitespace": r"\S+", "characters": r"\S"}


def hashes(text, **options):
    return Tokenizer(**options).tokenize(Texts.pack([text])).hashes.tolist()


def tokens(texts, rule="words"):
    found = Tokenizer(rule).tokenize(packed := Texts.pack(texts))
    pieces = list(packed.cut(found.starts, found.ends))
    return [pieces[start:end] for start, end in itertools.pairwise(found.offsets)]


@pytest.mark.parametrize("rule", RULES)
@given(texts=st.lists(MIXED, max_size=4))
def test_tokens_are_those_of_a_regular_expression(rule, texts):
    assert tokens(texts, rule) == [re.findall(RULES[rule], text) for text in texts]


@given(st.text(OLD, max_size=20))
def test_offsets_slice_the_original_and_lose_no_letter(text):
    assert list(filter(str.isalnum, "".join(tokens([text])[0]))) == list(filter(str.isalnum, text))


@given(st.text("aEéÅñǖệЙёάが한글 .", max_size=12))
def test_forms_and_cases_hash_alike(text):
    for variant in (unicodedata.normalize("NFD", text), text.upper(), text.lower()):
        assert hashes(variant) == hashes(text)


def test_every_composed_letter_hashes_as_its_parts():
    letters = [c for c in map(chr, range(0xAE00)) if c.isalpha() and unicodedata.normalize("NFD", c) != c]
    parts = [unicodedata.normalize("NFD", c) for c in letters]
    first, second = (Tokenizer().fingerprints(Texts.pack(each)) for each in (letters, parts))
    assert [c for c, same in zip(letters, first == second, strict=True) if not same] == []


@pytest.mark.parametrize(
    ("variant", "plain"),
    [("Ｃａｒｄ１", "card1"), ("ﬁne", "fine"), ("STRASSE", "straße"), ("ｶﾞｽ", "ガス"), ("co\u00adop", "coop")],
)
def test_widths_ligatures_and_soft_hyphens_hash_as_the_plain_word(variant, plain):
    assert hashes(variant) == hashes(plain)


def test_different_words_hash_apart():
    words = ["".join(letters) for size in (1, 2, 3, 4) for letters in itertools.product("abeéж1", repeat=size)]
    assert len(set(hashes(" ".join(words)))) == len(words)
    assert hashes("Card", keep_case=True) != hashes("card", keep_case=True)


def test_scripts_without_spaces_are_split():
    assert tokens(["我的卡", "カードが", "บัตร"]) == [["我", "的", "卡"], ["カ", "ー", "ド", "が"], ["บั", "ต", "ร"]]


def test_a_huge_word_and_lone_surrogates():
    assert tokens(["a" * 300_000 + " b"]) == [["a" * 300_000, "b"]]
    assert {"left", "right"} <= set(tokens(["left \ud83d right \udc00"])[0])


def test_hashes_are_part_of_the_file_format():
    assert hashes("card é 城 !") == [0x8C4BC00AEF61EE00, 0x975D717D897D5300, 0x112C586B967D8400, 0xDE5A5A8D5511BE00]
