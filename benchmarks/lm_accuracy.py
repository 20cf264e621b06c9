"""Penn Treebank perplexity of each language model, alone and mixed with the 5-gram, and the 5-gram against `lmplz`."""

import argparse
import logging
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import kenlm
import kenlm_peer
import public_sets
from arpa_difference import largest_difference
from lm_corpora import penn_treebank
from tables import print_conditions, print_table
from timing import THREADS, timed

import textwren

ORDER = 5
BUDGETS = {"mlp": 20 * 60, "lstm": 45 * 60, "cnn": 45 * 60}
MODELS = ["kneser-ney", *BUDGETS]
# lmplz refuses <unk> in a corpus. No word of the Treebank has an underscore.
RENAMED_UNKNOWN = "rare_word"


def train(name, parts, options):
    """The trained model and its seconds."""
    train_lines, dev, _ = parts
    if name == "kneser-ney":
        model = textwren.LanguageModel(order=ORDER, threads=options.threads)
        _, seconds = timed(model.fit, train_lines)
    else:
        budget = options.seconds or BUDGETS[name]
        model = textwren.LanguageModel(model=name, max_seconds=budget, threads=options.threads)
        _, seconds = timed(partial(model.fit, train_lines, dev=dev))
    if options.keep:
        model.save(options.keep / f"{name}.wren")
    return model, seconds


def print_row(title, model, seconds, parts):
    _, dev, test = parts
    print(f"| {title} | {model.perplexity(dev):.2f} | {model.perplexity(test):.2f} | {seconds:.1f} |", flush=True)


def print_against_lmplz(parts, threads):
    train_lines, _, test = ([line.replace("<unk>", RENAMED_UNKNOWN) for line in part] for part in parts)
    with TemporaryDirectory() as folder:
        text, ours, theirs = (Path(folder, name) for name in ("train.txt", "textwren.arpa", "lmplz.arpa"))
        text.write_text("".join(f"{line}\n" for line in train_lines), encoding="utf-8")
        kenlm_peer.lmplz(text, theirs, ORDER)
        model = textwren.LanguageModel(order=ORDER, threads=threads).fit(train_lines)
        model.save(ours)
        difference = largest_difference(ours, theirs)
        figures = {
            "Test perplexity, textwren": f"{model.perplexity(test):.3f}",
            "Test perplexity, `lmplz`": f"{kenlm_peer.perplexity(kenlm.Model(str(theirs)), test):.3f}",
            "N-grams in both ARPA files": f"{difference.shared:,}",
            "N-grams in only one": f"{difference.unshared:,}",
            "Largest difference in log10 probability": f"{difference.probability:.1e}",
            "Largest difference in log10 back-off": f"{difference.backoff:.1e}",
        }
    note = "`<unk>` is renamed to an ordinary word for both. The probability of `<s>` is left out."
    rows = {name: {"Value": value} for name, value in figures.items()}
    print_table(f"The {ORDER}-gram against `lmplz`", rows, note=note)


def print_perplexities(parts, options):
    print("\n### Perplexity on Penn Treebank\n")
    print(
        "End marks count, and each line is scored on its own. A mixture's seconds are for fitting its weights on dev."
    )
    print("\n| Model | Dev | Test | Training seconds |\n| --- | ---: | ---: | ---: |", flush=True)
    # A small fit first, so that the 5-gram's seconds leave out compilation.
    textwren.LanguageModel(order=ORDER, threads=options.threads).fit(parts[1])
    counts, seconds = train("kneser-ney", parts, options)
    print_row(f"`kneser-ney`, order {ORDER}", counts, seconds, parts)
    for name in filter(BUDGETS.__contains__, options.models):
        network, seconds = train(name, parts, options)
        print_row(f"`{name}`", network, seconds, parts)
        mixture, seconds = timed(partial(textwren.mix, [network, counts], dev=parts[1]))
        print_row(f"`{name}` mixed with the {ORDER}-gram", mixture, seconds, parts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS, help="default: all")
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    budgets = ", ".join(f"{seconds} for {name}" for name, seconds in BUDGETS.items())
    parser.add_argument("--seconds", type=float, help=f"each network's training time (default: {budgets})")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save each trained model here")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}. Name the one that holds the sets with --data.")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("textwren").setLevel(logging.INFO)

    parts = penn_treebank(options.data)
    print_conditions("kenlm", *["torch"] * any(name in BUDGETS for name in options.models), threads=options.threads)
    if "kneser-ney" in options.models:
        print_against_lmplz(parts, options.threads)
    print_perplexities(parts, options)


if __name__ == "__main__":
    main()
