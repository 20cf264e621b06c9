"""Writes the tiny KenLM binaries in tests/lm/kenlm/. Give the folder that holds `build_binary`."""

import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import sentencepiece

import textwren

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "lm" / "kenlm"
SLOTS = [
    ["the", "a", "my", "that", "no"],
    ["wren", "café", "eightish", "seventeen-letters", "猫", "0", "sixteen-lettered"],
    ["sings", "is", "opens", "was"],
    ["", "", "here", "again , again", "at 0 ."],
]
# As SRILM may write: no <unk>, the marks out of place, a word that isn't UTF-8, and n-grams without their endings.
FOREIGN = b"""\\data\\
ngram 1=7
ngram 2=4
ngram 3=2
ngram 4=1

\\1-grams:
-0.6\tthe\t-0.3
-0.8\t</s>
-0.7\twren\t0.25
-1.5\tcaf\xe9\t-0.1
-99\t<s>\t-0.4
-0.9\tsings\t-0.2
-1.1\there

\\2-grams:
-0.2\t<s> the\t-0.15
-0.3\tthe wren\t-0.35
-0.5\there </s>
-0.4\tsings the\t-0.05

\\3-grams:
-0.1\t<s> the wren\t-0.45
-0.25\tthe wren here

\\4-grams:
-0.05\t<s> the wren sings

\\end\\
"""


def build(arpa: Path, name: str, *settings: str) -> None:
    subprocess.run([Path(sys.argv[1], "build_binary"), *settings, arpa, FOLDER / name], check=True)


chance = random.Random(0)
lines = [" ".join(" ".join(map(chance.choice, SLOTS)).split()) for _ in range(50)]
(FOLDER / "text.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
with TemporaryDirectory() as folder:
    arpa = Path(folder, "model.arpa")
    textwren.LanguageModel(order=5).fit(lines).save(arpa)
    build(arpa, "plain.binary")
    textwren.LanguageModel(order=3, prune=[0, 0, 1]).fit(lines).save(arpa)
    build(arpa, "crowded.binary", "-p", "1.01")
    textwren.LanguageModel(order=2).fit(lines).save(arpa)
    build(arpa, "unspelled.binary", "-v", "-p", "1.3")
    arpa.write_bytes(FOREIGN)
    build(arpa, "foreign.binary", "-p", "3.3", "-u", "-7")
    build(arpa, "quantised.binary", "-q", "4", "trie")

    # Rules that change nothing keep the file small; the usual ones take 240 kB.
    with open(FOLDER / "pieces.model", "wb") as file:
        settings = {"vocab_size": 40, "normalization_rule_name": "identity", "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=file, **settings)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(FOLDER / "pieces.model")).encode(lines, out_type=str)
    textwren.LanguageModel(order=3).fit(pieces).save(FOLDER / "pieces.arpa")
    build(FOLDER / "pieces.arpa", "pieces.arpa.bin")
