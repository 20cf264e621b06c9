import gzip
import struct

import fasttext
import numpy as np
import pytest

from textwren.errors import DataError
from textwren.training.word_table import read_word_table

ROWS = np.array([[0.5, -1.25, 3e-5], [1.5, 2.0, -0.125]], np.float32)
TEXT = "cat 0.5 -1.25 3e-05\ndog 1.5 2.0 -0.125\n"
CORPUS = "__label__a the café sells žlutý tea to 城市 a\n__label__b nobody walks a dog on 🙂 days\n" * 20


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "vectors"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_word_table(path, **options)
        return table.spellings, table.vectors

    return read


def binary(keys=(b"cat", b"dog"), rows=ROWS, end=b"\n"):
    return b"%d %d\n" % rows.shape + b"".join(k + b" " + row.tobytes() + end for k, row in zip(keys, rows, strict=True))


LAYOUTS = {
    "glove": TEXT,
    "header": "2 3\n" + TEXT,
    "windows": "\ufeff" + ("2 3\n" + TEXT).replace("\n", "\r\n"),
    "trailing spaces": ("2 3\n" + TEXT).replace("\n", " \n"),
    "tabs": TEXT.replace(" ", "\t"),
    "wide gaps": TEXT.replace(" ", "  "),
    "blank lines": "\n2 3\n\n" + TEXT + "\n",
    "no last line end": TEXT.rstrip(),
    "binary": binary(),
    "binary without line ends": binary(end=b""),
    "compressed text": gzip.compress(TEXT.encode()),
    "compressed binary": gzip.compress(binary()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_vectors(read, layout):
    keys, matrix = read(LAYOUTS[layout])
    assert keys == ["cat", "dog"]
    np.testing.assert_array_equal(matrix, ROWS, strict=True)


@pytest.mark.parametrize("header", ["", "4 3\n"])
@pytest.mark.parametrize("key", ["ice tea", "\xa0", "\x85", "a\u2028b", ". . .", "apollo 11", "1.5", "nan", "#", "dog"])
def test_keys_stay_whole(read, header, key):
    keys, matrix = read(header + TEXT.replace("cat", key) + TEXT)
    assert keys == [key, "dog", "cat", "dog"]
    np.testing.assert_array_equal(matrix, np.vstack([ROWS, ROWS]))


def test_encodings(read):
    assert read(("2 3\n" + TEXT.replace("cat", "café")).encode("utf-16"), encoding="utf-16")[0] == ["café", "dog"]
    assert read(binary([b"a\xc3", b"a\xc4"]))[0] == ["a\udcc3", "a\udcc4"]
    assert read(binary([b"a\xc3", b"a\xc4"]), encoding="latin-1")[0] == ["aÃ", "aÄ"]


def test_a_file_of_several_blocks(read):
    rows = np.random.default_rng(0).normal(size=(20_000, 8)).astype(np.float32)
    lines = [f"w{index} {' '.join(map(str, row))}\n" for index, row in enumerate(rows)]
    np.testing.assert_array_equal(read("".join(lines))[1], rows)
    with pytest.raises(DataError, match="line 20001:"):
        read("".join(lines) + "last 1.0\n")


MISTAKES = {
    "holds no vectors": "",
    "line 1: this isn't a key": "plain words\nand more\n",
    "line 3: the vector has 2 values": TEXT + "owl 1.0 2.0\n",
    "line 1: the vector has 2 values": "owl 1.0 2.0\n" + TEXT,
    "line 3: the vector has 4 values": TEXT + "owl 1.0 2.0 3.0 4.0\n",
    "line 3: '2,0' stands": TEXT + "owl 1.0 2,0 3.0\n",
    "line 3: nan isn't": TEXT + "owl 1.0 nan 3.0\n",
    "line 3: 1e99 isn't": TEXT + "owl 1.0 1e99 3.0\n",
    "line 3: the bytes aren't valid": TEXT.encode() + b"\xe9 1.0 2.0 3.0\n",
    "line 3: the file ends after 2": "999999999999 3\n" + TEXT,
    "line 2: the vector has 3 values": "2 999999999999\n" + TEXT,
    "ends inside vector 2": binary()[:-4],
    "ends inside vector 1": binary().replace(b"2 3", b"2 999999999999"),
    "ends inside vector 3": binary().replace(b"2 3", b"999999999999 3"),
    "goes on after": binary().replace(b"2 3", b"1 3"),
    "vector 2 .'dog'.: a value is NaN": binary(rows=ROWS * np.float32([[1], [np.nan]])),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_mistakes_are_named(read, message):
    with pytest.raises(DataError, match=f"vectors.*{message}"):
        read(MISTAKES[message])


def train(folder, trainer=fasttext.train_unsupervised, **settings):
    """A small fastText model, and the bytes of its file."""
    corpus, path = folder / "corpus.txt", folder / "model.bin"
    corpus.write_text(CORPUS, encoding="utf-8")
    model = trainer(str(corpus), dim=4, epoch=1, minCount=1, bucket=307, thread=1, verbose=0, **settings)
    # With one thread fastText fills only a part of its table with random numbers.
    rows = np.random.default_rng(0).normal(size=model.get_input_matrix().shape).astype(np.float32)
    model.set_matrices(rows, model.get_output_matrix())
    model.save_model(str(path))
    return model, path.read_bytes()


@pytest.mark.parametrize("trainer", [fasttext.train_unsupervised, fasttext.train_supervised])
@pytest.mark.parametrize("lengths", [(3, 6), (1, 2), (0, 0)])
@pytest.mark.parametrize("version", [11, 12])
def test_fasttext_vectors_agree_with_fasttext(read, tmp_path, trainer, lengths, version):
    _, data = train(tmp_path, trainer, minn=lengths[0], maxn=lengths[1])
    keys, matrix = read(data[:4] + struct.pack("<i", version) + data[8:])
    model = fasttext.load_model(str(tmp_path / "vectors"))
    assert keys == model.words
    # Not get_word_vector, which this build scales to length one.
    table = model.get_input_matrix()
    np.testing.assert_allclose(matrix, [table[model.get_subwords(key)[1]].mean(axis=0) for key in keys], atol=1e-6)


def test_the_old_fasttext_layout(read, tmp_path):
    model, data = train(tmp_path)
    keys, matrix = read(data)
    output = len(data) - model.get_output_matrix().nbytes - 17
    table = output - model.get_input_matrix().nbytes - 17
    # No magic number, version, count of pruned rows or quantisation flags.
    old_keys, old_matrix = read(data[8:84] + data[92:table] + data[table + 1 : output] + data[output + 1 :])
    assert old_keys == keys
    assert [key for key, old, new in zip(keys, old_matrix, matrix, strict=True) if (old != new).any()] == ["</s>"]


def test_fasttext_files_that_cannot_be_used(read, tmp_path):
    _, data = train(tmp_path, fasttext.train_supervised, minn=2, maxn=3)
    with pytest.raises(DataError, match="version 13"):
        read(data[:4] + struct.pack("<i", 13) + data[8:])
    for size in range(4, len(data), 97):
        with pytest.raises(DataError, match="cut short"):
            read(data[:size])
    for at in (8, 40, 64, 68):  # the dimension, and the counts of buckets, entries and words
        with pytest.raises(DataError, match="damaged"):
            read(data[:at] + struct.pack("<i", 2**31 - 1) + data[at + 4 :])
