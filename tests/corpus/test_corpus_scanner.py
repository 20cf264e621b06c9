import json
import random

import numpy as np
import orjson
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.corpus.scanner import ABSENT, BLANK, DOUBTED, FOUND, scan, take
from textwren.data import Texts

STRINGS = st.text() | st.text('ab "\\/\n\té€😀\x00\x7f', max_size=90)
KEYS = st.sampled_from(["text", "tex", "text2", "é", ""])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | STRINGS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=6)
PIECES = [
    *(bytes([byte]) for byte in b'{}[]",:\\ \t\r\n01-+.eEu\x00\x1f\x80\xbf\xc0\xc3\xe0\xed\xf0\xf4\xf5'),
    *rb'\ud83d \ude00 \uD83D\uDE00 \u00e9 \u00g0 true nul NaN "text":"x", "te\u0078t":1, "text"'.split(),
    *b"\xed\xa0\x80 \xe0\x9f\xbf \xf0\x8f\xbf\xbf \xf4\x90\x80\x80 \xf4\x8f\xbf\xbf \xef\xbb\xbf \xc1\xbf".split(),
]


def scanned(data, field="text"):
    states, bounds, texts = scan(np.frombuffer(data, np.uint8), field)
    lines = list(map(data.__getitem__, map(slice, bounds[:-1], bounds[1:])))
    assert lines == data.splitlines(keepends=True)
    return list(zip(lines, states.tolist(), texts, strict=True))


@settings(max_examples=120)
@given(
    st.lists(st.dictionaries(KEYS, VALUES), max_size=3), STRINGS, st.booleans(), st.sampled_from(["\n", "\r\n", "\r"])
)
def test_sound_lines_are_read_as_they_were_written(records, text, escaped, end):
    records = [*records, {"id": 1, "text": text}]
    data = end.join(json.dumps(record, ensure_ascii=escaped) for record in records).encode()
    for record, (_, state, found) in zip(records, scanned(data), strict=True):
        wanted = record.get("text")
        is_text = isinstance(wanted, str)
        assert (state, found) == ((FOUND, wanted) if is_text else (DOUBTED if "text" in record else ABSENT, ""))


def damaged_lines():
    chance = random.Random(0)
    record = {"a": [1, -2.5e-7, {"text": "no"}, [], {}, None], "text": 'é€😀 "\n' + "long " * 8, "z": False}
    for _ in range(30_000):
        line = bytearray(json.dumps(record, ensure_ascii=chance.random() < 0.5).encode())
        for _ in range(chance.randint(1, 2)):
            place = chance.randrange(len(line) + 1)
            line[place : place + chance.choice([0, 1, 1, 2])] = chance.choice([b"", *PIECES])
        yield bytes(line)


def test_the_scanner_vouches_only_for_what_orjson_reads_alike():
    lines = [*damaged_lines(), b'{"text":"a","b":' + b"[" * 70 + b"]" * 69 + b"}}", b'{"text":"a\\']
    found = scanned(b"\n".join(lines))
    for line, state, text in found:
        line = line.removeprefix(b"\xef\xbb\xbf")
        if state == BLANK:
            assert not line.strip()
        elif state != DOUBTED:
            assert loaded(line).get("text") == (text if state == FOUND else None)
    assert min(np.bincount([state for _, state, _ in found])) > 5


def test_plain_lines_are_doubted_exactly_when_they_are_not_utf8():
    for line, state, text in scanned(b"\n".join(damaged_lines()), None):
        line = line.removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n")
        is_sound = line.decode(errors="replace").encode() == line
        assert (state, text) == ((FOUND, line.decode()) if is_sound else (DOUBTED, ""))


@given(st.lists(st.tuples(st.text(max_size=80), st.booleans())))
def test_taking_rows(pairs):
    rows = np.flatnonzero([is_taken for _, is_taken in pairs])
    assert list(take(Texts.pack([text for text, _ in pairs]), rows)) == [pairs[row][0] for row in rows]


def loaded(line):
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        assert "infinity" in str(error)  # a huge exponent, which the readers give to the standard library
        return json.loads(line)
