"""Skip-gram and CBOW on the large corpus beside gensim: training time, scores, and finding neighbours."""

import argparse
import statistics
import tempfile
from pathlib import Path

import gensim
import tables
from public_sets import DEFAULT
from timing import THREADS, best_seconds, timed

import textwren

CORPUS = Path(__file__).resolve().parents[1] / "build" / "large" / "large.train"
QUESTIONS = {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt", "Analogies": "questions-words.txt.gz"}
QUERIES = 2000


def ours(corpus, model, seed):
    return timed(textwren.WordVectors(model=model, seed=seed, threads=THREADS).fit, corpus)


def theirs(corpus, model, seed):
    """With our first step size, which for CBOW is word2vec's own and scores higher than gensim's default."""
    settings = {"vector_size": 100, "window": 5, "negative": 5, "min_count": 5, "sample": 1e-4, "epochs": 5}
    settings |= {"sg": model == "skipgram", "alpha": 0.025 if model == "skipgram" else 0.05, "seed": seed}
    trained, seconds = timed(lambda: gensim.models.Word2Vec(corpus_file=str(corpus), workers=THREADS, **settings))
    with tempfile.TemporaryDirectory() as folder:
        trained.wv.save_word2vec_format(f"{folder}/v.bin", binary=True)
        return textwren.load(f"{folder}/v.bin"), seconds


def scores(vectors, data):
    """One scorer for both. The tests hold it equal to gensim's."""
    found = {
        name: vectors.evaluate(data / "word-eval" / file, among=30_000 if name == "Analogies" else None)
        for name, file in QUESTIONS.items()
    }
    return {name: 100 * each.get("spearman", each.get("accuracy")) for name, each in found.items()}


def spread(values):
    return f"{statistics.mean(values):.1f}" + (f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else "")


def neighbours(vectors):
    peer = gensim.models.KeyedVectors(vectors.vectors_.shape[1])
    peer.add_vectors(vectors.words_, vectors.vectors_)
    words = vectors.words_[:: len(vectors.words_) // QUERIES][:QUERIES]
    calls = {
        "textwren, one batch": lambda: vectors.similar(words),
        "textwren, a call for each": lambda: list(map(vectors.similar, words)),
        "gensim": lambda: list(map(peer.most_similar, words)),
    }
    return {name: {"Words a second": QUERIES / best_seconds(call, repeats=1)} for name, call in calls.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    parser.add_argument("--data", type=Path, default=DEFAULT, help="the folder that holds word-eval")
    parser.add_argument("--models", nargs="+", default=["skipgram", "cbow"])
    parser.add_argument("--seeds", type=int, default=3, help="for textwren (default: %(default)s)")
    parser.add_argument("--peer-seeds", type=int, default=1, help="for gensim (default: %(default)s)")
    options, rows = parser.parse_args(), {}
    tables.print_conditions("gensim")
    textwren.WordVectors().fit(["to compile the kernels"])
    for model in options.models:
        for name, train, seeds in (("gensim", theirs, options.peer_seeds), ("textwren", ours, options.seeds)):
            runs = []
            for seed in range(seeds):
                vectors, seconds = train(options.corpus, model, seed)
                runs.append({"Seconds": seconds} | scores(vectors, options.data))
                tables.progress(f"{name} {model}: {runs[-1]}")
            rows[f"{name}, {model}"] = {key: spread([run[key] for run in runs]) for key in (runs or [{}])[0]}
    tables.print_table("Training, and Spearman's ρ or accuracy in %", rows)
    tables.print_table("The ten nearest words", neighbours(vectors), "{:,.0f}")


if __name__ == "__main__":
    main()
