"""`LanguageModel`: how likely a text is, and what comes next."""

import math
import os
from pathlib import Path
from typing import Any, Self

import numpy as np

from textwren.data import Texts, as_text, ranges
from textwren.errors import DataError, OptionError
from textwren.formats.streams import StrPath, extensions
from textwren.kernel.hashing import STEP, mix
from textwren.options.declare import settle
from textwren.options.language import COUNTS, LanguageModelOptions
from textwren.options.predicting import PredictOptions
from textwren.progress import Listener
from textwren.structure.ranking import likeliest
from textwren.tasks import course
from textwren.tasks.assessment import Assessment
from textwren.tasks.inputs import as_list, chunks
from textwren.tasks.lines import Lines, as_lines, as_strings, read_lines
from textwren.tasks.model import Model
from textwren.tasks.registry import resolve
from textwren.tasks.tokenizer_check import TokenizerCheck
from textwren.text.corpus import Limits, read_corpus
from textwren.text.word_list import BEGIN, END, SPACE_SIGN, UNKNOWN, Splitter
from textwren.threads import thread_map
from textwren.training.learner import Learner, Problem
from textwren.training.word_scorer import KNOWN_LOGPROB, LOGPROB, TOKENS, UNKNOWNS, WordScorer, unknown_rate


def _perplexity(logprob: Any, tokens: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.float64(10) ** (-logprob / np.maximum(tokens, 1))


def _finite(value: float) -> float | None:
    """JSON can't hold infinity."""
    return value if math.isfinite(value) else None


def _listed_words(source: Any, splitter: Splitter) -> list[str]:
    """The words of a vocabulary file or list, as the model's tokenizer would find them."""
    listed = read_lines(Path(source), format="text") if isinstance(source, str | os.PathLike) else as_lines(source)
    cleaned = splitter.cleaned(listed.texts)
    tokens = splitter.tokenizer.tokenize(cleaned)
    if not len(tokens.starts):
        raise OptionError("--vocabulary has no words.")
    return [*cleaned.cut(tokens.starts, tokens.ends), *[SPACE_SIGN] * (splitter.tokenizer.rule == "characters")]


class LanguageModel(Model, LanguageModelOptions):
    """Scores are base-10 logarithms, and each line is scored on its own, between a begin and an end mark."""

    task, title, unit, headline = "lm", "language model", "lines", "perplexity"
    _scorer: WordScorer
    _check: TokenizerCheck | None = None
    """Only for a model from another toolkit."""

    def fit(self, lines: Any, *, dev: Any = None, listener: Listener | None = None) -> Self:
        """Learn from any iterable of lines, from a `Path`, or from the result of `textwren.read_lines`."""
        self._check = None
        return course.fit(self, lines, None, None, dev, listener)

    @property
    def vocabulary_(self) -> list[str]:
        """The words, starting with `<unk>`, `<s>` and `</s>`."""
        self._check_fitted()
        return self._scorer.words.spellings

    def logprob(self, lines: Any) -> Any:
        """The log probability of each line, with its end mark. A bare string gives one number."""
        if "_scorer" in vars(self) and not (self._check and self._check.wants_pieces):
            if isinstance(lines, str):
                return self._scorer.line_logprob(lines)
            if type(lines) is list and len(lines) == 1 and type(lines[0]) is str:
                return np.array([self._scorer.line_logprob(lines[0])])
        found = self._sums(lines)[:, LOGPROB]
        return float(found[0]) if isinstance(lines, str) else found

    def perplexity(self, lines: Any) -> float:
        """One figure for all the lines, with end marks and unknown words counted."""
        return self.evaluate(lines)["perplexity"]

    def evaluate(self, lines: Any) -> dict[str, Any]:
        """The perplexity with and without unknown words, and the counts of lines, tokens and unknown words."""
        return self._assess(lines).scores

    def _assess(self, lines: Any) -> Assessment:
        sums = self._sums(texts := self._texts(lines))
        if not len(sums):
            raise DataError("There are no lines to score.")
        total = sums.sum(axis=0)
        scores = {
            "lines": len(sums),
            "tokens": int(total[TOKENS]),
            "unknown_words": int(total[UNKNOWNS]),
            "unknown_word_rate": float(unknown_rate(total, len(sums))),
            "perplexity": float(_perplexity(total[LOGPROB], total[TOKENS])),
            "perplexity_without_unknown": float(_perplexity(total[KNOWN_LOGPROB], total[TOKENS] - total[UNKNOWNS])),
        }
        return Assessment(scores, self._sums, texts, sums=sums)

    def predict(self, lines: Any) -> Any:
        """Each line's perplexity, by which lines can be ranked: the lower, the more fluent."""
        found = self._line_perplexities(self._sums(lines))
        return found[0] if isinstance(lines, str) else found

    def word_logprobs(self, line: str) -> list[tuple[str, float]]:
        """Each word with its log probability, and last `</s>`. Unknown words appear as `<unk>`."""
        self._check_fitted()
        words = self._scorer.words
        _, ids, novel = words.encode(words.splitter.cleaned([line]))
        scores = (self._scorer.logprobs(ids) - novel * words.novel_cost).tolist()
        return [
            (words.spellings[word], score) for word, score in zip(ids.tolist(), scores, strict=True) if word != BEGIN
        ]

    def results(self, lines: Any, **options: Any) -> list[dict[str, Any]]:
        """For each line, the fields that `textwren predict` writes. Takes `top` and `explain`."""
        given = self._predicting(options, "top", "explain")
        lines = [lines] if isinstance(lines, str) else as_strings(as_list(lines, "lines"))
        sums = self._sums(lines)
        columns = (
            sums[:, LOGPROB].round(6),
            self._line_perplexities(sums).round(4),
            *sums[:, [TOKENS, UNKNOWNS]].T.astype(int),
            unknown_rate(sums.T).round(4),
        )
        results = [
            {
                "logprob": _finite(logprob),
                "perplexity": _finite(perplexity),
                "tokens": tokens,
                "unknown_words": unknown,
                "unknown_word_rate": rate,
            }
            for logprob, perplexity, tokens, unknown, rate in zip(*(column.tolist() for column in columns), strict=True)
        ]
        for line, result in zip(lines, results, strict=True) if given["top"] or given["explain"] else ():
            if given["top"]:
                result["next"] = [
                    {"word": w, "probability": round(p, 6)} for w, p in self.next_words(as_text(line), given["top"])
                ]
            if given["explain"]:
                result["words"] = [
                    {"word": word, "logprob": _finite(round(score, 6))} for word, score in self.word_logprobs(line)
                ]
        return results

    def start(self, prompt: str = "") -> Any:
        """The state at the start of a line, or after its first words. States are never changed, so they can be kept."""
        self._check_fitted()
        words = self._scorer.words
        ids = words.encode(Texts.one(words.splitter.clean(as_text(prompt), is_whole=False))).ids[:-1]
        return self._scorer.advance(None, ids[np.flatnonzero(ids == BEGIN)[-1] :].tolist())

    def step(self, state: Any, word: str) -> tuple[float, Any]:
        """The log probability of the next word, or of `</s>` to end the line, and the state after it."""
        self._check_fitted()
        scorer, words = self._scorer, self._scorer.words
        if word == "</s>":
            return scorer.next_logprob(state, END), self.start()
        _, ids, novel = words.encode(Texts.one(words.splitter.clean(word, is_whole=False)))
        total = -words.novel_cost * int(novel.sum())
        for number in ids[ids != BEGIN][:-1].tolist():
            total, state = total + scorer.next_logprob(state, number), scorer.advance(state, [number])
        return total, state

    def next_distribution(self, prompt: Any = "") -> np.ndarray:
        """The probability of each word of `vocabulary_` after a prompt or a state."""
        self._check_fitted()
        state = self.start(prompt) if isinstance(prompt, str) else prompt
        return 10 ** self._scorer.distribution(state).astype(np.float64)

    def next_words(self, prompt: Any = "", top: int = 10) -> list[tuple[str, float]]:
        """The likeliest next words with their probabilities. `</s>` ends the line; `<unk>` is left out."""
        settle(PredictOptions(top=top))
        chances = self.next_distribution(prompt)
        chances[[UNKNOWN, BEGIN]] = -np.inf
        return [(self.vocabulary_[word], float(chances[word])) for word in likeliest(chances, top) if chances[word]]

    def generate(self, prompt: str = "", **options: Any) -> Any:
        """The words that continue a prompt: one string or, given `count`, a list of them.

        Samples, with `temperature`, `top_k`, `top_p` and `seed`; or searches, with `beam`. `max_length` is the limit.
        """
        from textwren.tasks.generation import generate

        state = self.start(prompt)
        found = generate(self._scorer, state, options)
        if self._scorer.words.splitter.pieces and not prompt[-1:].strip():  # the first word needs no space
            found = [text.removeprefix(" ") for text in found]
        return found if options.get("count") else found[0]

    def rerank(self, lists: Any, **options: Any) -> list[list[dict[str, Any]]]:
        """Order n-best lists, each of texts or of `(text, score)`, best first.

        The total is `score + lm_weight * logprob + length_weight * words`.
        """
        from textwren.tasks.reranking import rerank

        return rerank(self, lists, options)

    def fit_rerank_weights(self, lists: Any, references: Any) -> dict[str, float]:
        """The `lm_weight` and `length_weight` under which `rerank` makes the fewest word errors."""
        from textwren.tasks.reranking import fit_weights

        return fit_weights(self, lists, references)[0]

    def save(self, path: StrPath, *, listener: Listener | None = None) -> None:
        """Write a `.wren` file or, if the name ends in `.arpa` (perhaps compressed), an ARPA file."""
        if extensions(path)[0] != ".arpa":
            return super().save(path)
        from textwren.tasks.language_files import export_arpa

        return export_arpa(self, path, listener or Listener())

    def _texts(self, lines: Any) -> Texts | list[Any]:
        self._check_fitted()
        if isinstance(lines, Lines | os.PathLike) or not hasattr(lines, "__len__"):
            return as_lines(lines).texts
        return [lines] if isinstance(lines, str) else as_strings(as_list(lines, "lines"))

    def _sums(self, lines: Any) -> np.ndarray:
        texts = lines if isinstance(lines, Texts) else self._texts(lines)
        runs = chunks(texts) if len(texts) else []
        sums = [np.zeros((0, 4))]
        for run, scores in zip(runs, thread_map(self._scorer.scores, runs, self._threads_for(runs)), strict=True):
            sums.append(scores)
            if self._check and self._check.is_open:
                self._check.see(run, sums)
        return np.concatenate(sums)

    def _line_perplexities(self, sums: np.ndarray) -> np.ndarray:
        """A line with no words has nothing to be fluent with, so it gets no better than a blind guess."""
        found, words = _perplexity(sums[:, LOGPROB], sums[:, TOKENS]), self._scorer.words
        if words.splitter.normalize:  # cut-offs that were set with datatrove are on its figures, which are rounded
            return np.array([round(perplexity, 1) for perplexity in found.tolist()])
        return np.where(sums[:, TOKENS] > 1, found, np.maximum(found, len(words) + words.unknown_kinds))

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        return read_lines(*paths, **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        if labels is not None or weights is not None:
            raise DataError("A language model learns from lines alone, with no labels or weights.")
        parts = [as_lines(each) for each in (texts, dev) if each is not None]
        if not parts or not all(parts):
            raise DataError("There are no lines to learn from, or none in the dev set.")
        return parts

    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner:
        splitter = Splitter({"rule": settings["tokenizer"]}, bool(settings["lowercase"]), settings["alphabet"])
        is_count, fixed = settings["model"] in COUNTS, settings["vocabulary"]
        if settings["model"] == "mlp" and settings["order"] < 2:
            raise OptionError("The mlp model needs an --order of 2 or more.")
        if fixed is not None and (settings["max_words"] or settings["min_count"]):
            raise OptionError("--vocabulary names the words, so leave out --max-words and --min-count.")
        fixed = None if fixed is None else _listed_words(fixed, splitter)
        # A network learns the unknown word from the rarest ones, unless the text is too small to spare any.
        rare = 1 if is_count or parts[0].texts.size < 100_000 else 2
        limits = Limits(fixed, settings["max_words"] or (None if is_count else 100_000), settings["min_count"] or rare)
        words, corpus, novel = read_corpus(
            [part.texts for part in parts], splitter, limits, settings["threads"], listener
        )

        def judge(logprobs: np.ndarray, rows: np.ndarray) -> float:
            return float(
                (logprobs.sum(dtype=np.float64) - words.novel_cost * novel[rows].sum()) / corpus.words_in(rows)
            )

        problem = Problem((words, corpus), None, len(parts[0]), settings, judge, listener)
        problem.shown = "perplexity", lambda score: float(_perplexity(score, 1))
        learner = "shallow.counts.learner.CountLearner" if is_count else "neural.language.NeuralLanguageLearner"
        return resolve(learner)(problem)

    def _groups(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        corpus, groups = problem.inputs[1], []
        for offsets, ids in corpus.parts(np.arange(len(corpus.offsets) - 1), 1 << 20):
            positions = ranges(np.zeros(len(offsets) - 1, np.int64), np.diff(offsets)).view(np.uint64)
            groups.append(np.add.reduceat(mix.py_func(ids * STEP + positions), offsets[:-1]))
        return np.concatenate(groups), np.zeros(len(corpus.offsets) - 1, np.int8)

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        return {"perplexity": problem.shown[1](problem.judge(*map(np.concatenate, (outputs, held))))} if outputs else {}

    def _learned(self) -> dict[str, Any]:
        return {"checks_tokenizer": True} if self._check else {}

    def _restore(self, learned: dict[str, Any]) -> None:
        if not isinstance(self._scorer, WordScorer):
            raise ValueError("it holds no language model")
        self._check = TokenizerCheck(self._scorer.words) if learned.get("checks_tokenizer") else None
