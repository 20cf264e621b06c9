"""The parser's scores on the public treebanks, from gold words. The CoNLL 2018 script checks those of dependencies."""

import argparse
import gzip
import tempfile
from pathlib import Path

import kept_models
import tables
from udtools import udeval

import textwren

SETS = {
    "sequoia": ("Sequoia", "ud-french-sequoia/fr_sequoia-ud-{}.conllu.gz", 86.5),
    "ewt": ("EWT", "ud-english-ewt/en_ewt-ud-{}.conllu.gz", 84.5),
    "gum": ("GUM", "gum-const/{}.ptb.gz", 80.0),
}
SHOWN = {"uas": "UAS", "las": "LAS", "f1": "Bracket F1", "tag_accuracy": "Tags"}


def official_scores(model, path):
    """LAS by the script: from the gold words, and from each sentence's raw text."""
    data = textwren.read_treebank(path)
    with tempfile.TemporaryDirectory() as folder, gzip.open(path, "rt", encoding="utf-8") as file:
        gold, scores = udeval.load_conllu(file, str(path), {}), {}
        for name, inputs in (("LAS, script", data), ("LAS, raw text", [tree.source.text for tree in data])):
            textwren.write_trees(written := Path(folder, "out.conllu"), model.predict(inputs))
            scores[name] = 100 * udeval.evaluate(gold, udeval.load_conllu_file(str(written), {}))["LAS"].f1
    return scores


def main():
    kept_models.add_options(parser := argparse.ArgumentParser(description=__doc__), SETS)
    options, rows = parser.parse_args(), {}
    for name in options.sets:
        title, pattern, target = SETS[name]
        train, dev, scored = (options.data / pattern.format(part) for part in ("train", "dev", options.split))
        model, times = kept_models.trained(name, textwren.Parser(), (train,), dev, options)
        scores = model.evaluate(scored)
        rows[title] = {shown: 100 * scores[key] for key, shown in SHOWN.items() if key in scores}
        rows[title] |= (official_scores(model, scored) if "las" in scores else {}) | {"Target": target} | times
    tables.print_conditions("torch", "udtools", threads=options.threads)
    tables.print_table(f"Parsing the {options.split} sets, %", rows, "{:.2f}")


if __name__ == "__main__":
    main()
