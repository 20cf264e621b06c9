"""Findings and bases of comparison for language models, word vectors and sequence-to-sequence models."""

import os
from typing import Any

import numpy as np

from textwren.tasks.assessment import Assessment
from textwren.tasks.findings import Basis, Case, Findings, Scatter, Spread, shown_inputs, worst
from textwren.training import bootstrap
from textwren.training.metrics import ranks
from textwren.training.text_scores import chrf_counts, chrf_of, plain
from textwren.training.word_scorer import LOGPROB, TOKENS, UNKNOWNS

_EXPLAINED_CHARACTERS, _EXPLAINED_WORDS = 2000, 6


def lm_findings(model: Any, run: Assessment) -> Findings:
    perplexities, has_words = model._line_perplexities(run.sums), run.sums[:, TOKENS] > 1
    rows, cases = worst(perplexities, has_words), []
    for row, line in zip(rows, shown_inputs(run, rows), strict=True):
        words = model.word_logprobs(line[:_EXPLAINED_CHARACTERS])
        words = words[:-2] if len(line) > _EXPLAINED_CHARACTERS else words  # the cut word and the end aren't real
        figures = {"perplexity": float(perplexities[row]), "unknown_words": int(run.sums[row, UNKNOWNS])}
        least = sorted(words, key=lambda each: each[1])[:_EXPLAINED_WORDS]
        cases.append(Case(f"row {row + 1}", figures, {"text": line.strip()}, least))
    return Findings(
        "perplexity",
        "Least likely lines",
        cases,
        int(has_words.sum()),
        "The evidence is each line's least likely words, with their base-10 log probabilities.",
        spread=Spread.of("perplexity", perplexities[has_words], is_log=True),
    )


def lm_basis(model: Any, run: Assessment) -> Basis:
    """The fewer words a model knows, the likelier its unknown word is. So such lines count only among equals."""
    sums, words = run.sums, model._scorer.words
    tallies = {"perplexity": lambda rows: bootstrap.perplexity(sums[rows, LOGPROB], sums[rows, TOKENS])}
    return Basis("lines", tallies, [len(sums)], sums[:, UNKNOWNS] == 0, [sums[:, UNKNOWNS], words.unknown_kinds])


def vectors_findings(model: Any, run: Assessment) -> Findings:
    places = [f"question {number + 1}" for number in np.flatnonzero(run.known)]
    if "spearman" in run.scores:
        gaps, cases = ranks(run.said) - ranks(run.true), []
        for row in worst(abs(gaps)):
            figures = {"given similarity": float(run.true[row]), "cosine": float(run.said[row])}
            cases.append(Case(places[row], figures, {"text": " – ".join(run.inputs[row][:2])}))
        scatter = Scatter.of(("given similarity", "cosine"), run.true, run.said)
        return Findings("spearman", "Pairs whose ranks differ most", cases, len(gaps), scatter=scatter)
    cases = []
    for row in worst(run.cosines, ~run.right):
        (a, b, c, d), answer = run.inputs[row], run.answers[row]
        parts = {"text": f"{a} is to {b} as {c} is to …", "true": [d], "predicted": model.words_[answer : answer + 1]}
        cases.append(Case(places[row], {"cosine": float(run.cosines[row])}, parts))
    return Findings("accuracy", "Most confident mistakes", cases, int((~run.right).sum()))


def vectors_basis(model: Any, run: Assessment) -> Basis:
    known = run.known
    if "spearman" in run.scores:
        tallies = {"spearman": lambda rows: bootstrap.spearman(run.true[rows[known]], run.said[rows[known]])}
    else:
        tallies = {"accuracy": lambda rows: bootstrap.mean(run.right[rows[known]])}
    return Basis("questions", tallies, [len(known)], known)


def _output_tallies(run: Assessment) -> dict[str, bootstrap.Tally]:
    if run.triples is not None:
        return {"smatch": bootstrap.f1(*run.triples.T)}
    results = np.array([each["execution_accuracy"] for each in run.executed])
    executed = {"execution_accuracy": bootstrap.mean(results)} if run.executed else {}
    return executed | {"chrf": bootstrap.Tally(chrf_counts(run.said, run.wanted), chrf_of)}


def _shown_source(source: Any) -> str:
    if isinstance(source, np.ndarray):
        return f"{len(source):,} vectors of {source.shape[1]:,} numbers"
    return source if isinstance(source, str) else os.path.basename(source)


def seq2seq_findings(model: Any, run: Assessment) -> Findings:
    name, tally = _output_tallies(run).popitem()
    quality, scores = tally.row_scores(), np.array([each.score if each else np.nan for each in run.outputs])
    if run.executed:
        is_wrong = np.array([not each["execution_accuracy"] for each in run.executed])
    elif run.triples is not None:
        is_wrong = quality < 1
    else:
        is_wrong = np.array(
            [plain(text) not in map(plain, own) for text, own in zip(run.said, run.wanted, strict=True)]
        )
    cases = []
    for row in worst(-quality, is_wrong):
        source, output = run.inputs[row], run.outputs[row]
        figures = {name: float(quality[row])} | ({"score": output.score} if output else {"too_long": True})
        figures |= {"truncated": True} if output and output.truncated else {}
        figures |= {"doesn't compile": True} if run.executed and not run.executed[row]["compiled"] else {}
        place = run.data.places[run.data.sources.index(source) if model.reads_ == "images" else row]
        parts = {"text": _shown_source(source), "true": run.wanted[row][0], "predicted": run.said[row]}
        cases.append(Case(place, figures, parts))
    return Findings(
        "execution_accuracy" if run.executed else name,
        "Worst outputs",
        cases,
        int(is_wrong.sum()),
        "The words that differ are shaded."
        + " A query that gives the right rows isn't counted as wrong." * bool(run.executed),
        spread=Spread.of(name, quality),
        scatter=Scatter.of(("the model's own score", name), scores, quality),
    )


def seq2seq_basis(model: Any, run: Assessment) -> Basis:
    return Basis.of("sources", [[tuple(own) for own in run.wanted]], **_output_tallies(run))
