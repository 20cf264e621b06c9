"""Querying a KenLM binary beside the kenlm package, and a CCNet pipeline beside datatrove."""

import argparse
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import kenlm
import kenlm_peer
import lm_corpora
import public_sets
import sentencepiece
from datatrove.utils.perplexity import KenlmModel
from lm_speed import ORDER, REPEATS, documents, one_by_one, print_scoring
from tables import print_conditions, print_table, progress
from timing import best_seconds, timed

import textwren
from textwren.text.normalizing import like_datatrove

PIPELINE_LINES, PIECES, PIPELINE_DOCUMENTS = 20_000, 8000, 300


def binary_of(lines, path):
    progress(f"Building {path.name}")
    textwren.LanguageModel(order=ORDER).fit(lines).save(path.with_suffix(".arpa"))
    kenlm_peer.build_binary(path.with_suffix(".arpa"), path)
    return path


def print_agreement(binary, lines):
    textwren.load(binary)
    (model, ours), (peer, theirs) = timed(textwren.load, binary), timed(kenlm.Model, str(binary))
    gap = max(
        abs(our[1] - their[0])
        for line in lines[:5000]
        for our, their in zip(model.word_logprobs(line), peer.full_scores(line), strict=True)
    )
    rows = {
        "textwren": {"Seconds to open": f"{ours:.3f}", "Largest difference for a word": f"{gap:.1e}"},
        "`kenlm.Model`": {"Seconds to open": f"{theirs:.3f}"},
    }
    print_table(f"A probing binary of {binary.stat().st_size / 1e6:,.0f} MB", rows, note="It is in the page cache.")


def print_pipeline(train, texts, folder):
    peer, pieces = KenlmModel("", ""), folder / "pieces.model"
    lines = list(map(peer.normalize, train))
    with open(pieces, "wb") as file:
        settings = {"vocab_size": PIECES, "hard_vocab_limit": False, "minloglevel": 2, "num_threads": 1}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=file, **settings)
    peer.tokenizer._model = sentencepiece.SentencePieceProcessor(model_file=str(pieces))
    binary = binary_of(map(peer.tokenizer.tokenize, lines), folder / "pieces.binary")
    peer._model = kenlm.Model(str(binary))
    one, two = (textwren.load(binary, sentencepiece=pieces, normalize="datatrove", threads=n) for n in (1, 2))
    systems = {
        "datatrove": partial(one_by_one, peer.get_perplexity),
        "textwren, a call for each document": partial(one_by_one, one.predict),
        "textwren, one thread": one.predict,
        "textwren, two threads": two.predict,
        "Normalising alone, datatrove": partial(one_by_one, peer.normalize),
        "Normalising alone, textwren": partial(one_by_one, like_datatrove),
        "SentencePiece alone": partial(one_by_one, peer.tokenizer.tokenize),
    }
    size = len("".join(texts).encode()) / 1e6
    rows = {
        title: {"MB a second": f"{size / best_seconds(run, texts, repeats=REPEATS):.1f}"}
        for title, run in systems.items()
    }
    equal = (one.predict(texts) == list(map(peer.get_perplexity, texts))).sum()
    print_table("A CCNet pipeline", rows, note=f"{equal:,} of {len(texts):,} documents get the very same perplexity.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--lines", type=int, help="learn from only this many lines (default: all)")
    options = parser.parse_args()

    train, test = lm_corpora.large(options.data)
    print_conditions("kenlm", "datatrove", "sentencepiece")
    lines, test = list(islice(textwren.read_lines(train), options.lines)), public_sets.lines(test)
    with TemporaryDirectory(dir=train.parent) as folder:
        binary = binary_of(lines, Path(folder, "words.binary"))
        print_agreement(binary, test)
        print_scoring(binary, binary, test)
        print_pipeline(lines[:: 1 + len(lines) // PIPELINE_LINES], documents(test)[:PIPELINE_DOCUMENTS], Path(folder))


if __name__ == "__main__":
    main()
