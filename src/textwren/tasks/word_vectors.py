"""`WordVectors`: a vector for each word, learned from raw text."""

import re
from typing import Any, Self

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError, OptionError
from textwren.formats.streams import StrPath
from textwren.options.declare import settle
from textwren.options.predicting import PredictOptions
from textwren.options.vectors import WordVectorOptions
from textwren.progress import Listener
from textwren.tasks import course
from textwren.tasks.assessment import Assessment
from textwren.tasks.inputs import as_list, chunks, packed
from textwren.tasks.lines import as_lines, as_strings, read_lines
from textwren.tasks.model import Model
from textwren.tasks.registry import resolve
from textwren.text.corpus import Limits, read_corpus
from textwren.text.tokenizer import Tokenizer
from textwren.text.word_list import Splitter
from textwren.threads import thread_count, thread_map
from textwren.training.learner import Learner, Problem
from textwren.training.word_table import WordTable, unit_length


class UnknownWordError(DataError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


def _rule_for(texts: Texts) -> str:
    """Text whose punctuation is set apart has been split already, and words like "new_york" are meant to stay whole."""
    rows = np.unique(np.linspace(0, len(texts) - 1, 500).astype(np.int64))
    starts = texts.offsets[rows]
    ends = np.minimum(texts.offsets[rows + 1], starts + 100_000 // len(rows) + 2000)
    sample = b" ".join(texts.buffer[a:b].tobytes() for a, b in zip(starts, ends, strict=True)).decode(errors="ignore")
    attached = len(re.findall(r"\w\w\w[,.;:!?]+(?:\s|$)", sample)) / max(len(sample.split()), 1)
    return (
        "words"
        if attached > 0.01 or Tokenizer().unspaced_share(Texts.one(sample)) > 5 * sample.count(" ") / (len(sample) + 1)
        else "whitespace"
    )


class WordVectors(Model, WordVectorOptions):
    """A word is looked up as it is spelled, then with case ignored, and then, with `subwords`, by its n-grams."""

    task, title, unit, headline = "vectors", "set of word vectors", "lines", "loss"
    _scorer: WordTable

    def fit(self, lines: Any, y: Any = None, *, dev: Any = None, listener: Listener | None = None) -> Self:
        """Learn from any iterable of texts or of lists of words, from a `Path`, or from `textwren.read_lines`."""
        return course.fit(self, lines, None, None, dev, listener)

    @property
    def words_(self) -> list[str]:
        """The commonest first."""
        self._check_fitted()
        return self._scorer.spellings

    @property
    def vectors_(self) -> np.ndarray:
        self._check_fitted()
        return self._scorer.vectors

    def __contains__(self, word: str) -> bool:
        """Whether the word has a row of its own."""
        self._check_fitted()
        return bool(self._scorer.index.find(Texts.pack([word]))[0] >= 0)

    def __getitem__(self, words: Any) -> np.ndarray:
        """The vector of a word, or a row for each of a list of them. A word that has none raises a KeyError."""
        self._check_fitted()
        listed = [words] if isinstance(words, str) else as_list(words, "words")
        vectors, has = self._scorer.look_up(Texts.pack(listed))
        if not has.all():
            advice = "" if self._scorer.speller else " Vectors trained with --subwords cover unseen words."
            raise UnknownWordError(f"There is no vector for {listed[has.argmin()]!r}.{advice}")
        return vectors[0] if isinstance(words, str) else vectors

    def transform(self, texts: Any, pooling: str = "mean") -> np.ndarray:
        """The mean or the sum of each text's word vectors. Words that have none are left out."""
        self._check_fitted()
        if pooling not in ("mean", "sum"):
            raise OptionError(f"--pooling can't be {pooling!r}. Choose from mean, sum.")
        listed = [texts] if isinstance(texts, str) else as_strings(as_list(texts, "texts"))
        runs = chunks(listed)
        threads = thread_count(self.threads) if len(runs) > 1 else 1
        found = thread_map(lambda run: self._scorer.of_texts(packed(run), pooling == "mean"), runs, threads)
        vectors = np.concatenate([self.vectors_[:0], *found])
        return vectors[0] if isinstance(texts, str) else vectors

    predict = transform

    def results(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """For each text, the fields that `textwren predict` writes. Takes `pooling`."""
        given = self._predicting(options, "pooling")
        vectors = np.atleast_2d(self.transform(texts, given["pooling"] or "mean"))
        return [{"vector": vector} for vector in vectors.astype(np.float64).round(6).tolist()]

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words' vectors."""
        return float(np.dot(*unit_length(self[[first, second]])))

    def similar(self, words: Any, *, plus: Any = (), minus: Any = (), top: int = 10) -> Any:
        """The nearest words to a word or a vector, with their cosines; or a list of those for each of a list.

        `plus` and `minus` words are added and taken away first: `similar("king", minus="man", plus="woman")`.
        """
        self._check_fitted()
        settle(PredictOptions(top=top))
        table, is_numbers = self._scorer, getattr(words, "dtype", np.dtype(object)).kind == "f"
        is_one = np.ndim(words) == 1 if is_numbers else isinstance(words, str)
        if is_numbers:
            queries = np.atleast_2d(np.asarray(words, np.float32))
            if queries.shape[1:] != table.vectors.shape[1:] or not np.isfinite(queries).all():
                raise DataError(f"A vector to search by must have {table.vectors.shape[1]} finite numbers.")
            barred = np.full((len(queries), 1), -1)
        else:
            words = [words] if is_one else as_list(words, "words")
            queries, barred = self[words], table.index.find(Texts.pack(words))[:, None]
        queries = unit_length(queries)
        for sign, given in ((1, plus), (-1, minus)):
            if others := [given] if isinstance(given, str) else list(given):
                queries += sign * unit_length(self[others]).sum(axis=0)
                barred = np.hstack([barred, np.tile(table.index.find(Texts.pack(others)), (len(queries), 1))])
        rows, cosines = table.nearest(queries, barred, top)
        found = [
            [(table.spellings[row], cosine) for row, cosine in zip(*each, strict=True) if row >= 0]
            for each in zip(rows.tolist(), cosines.tolist(), strict=True)
        ]
        return found[0] if is_one else found

    def evaluate(self, questions: Any, *, among: int | None = None, encoding: str = "utf-8") -> dict[str, Any]:
        """Score a file, or a list, of `(word, word, similarity)` or of analogies `(a, b, c, d)`.

        Questions with a word outside the `among` commonest (default: 300,000) are counted, and not scored.
        """
        return self._assess(questions, among=among, encoding=encoding).scores

    def _assess(self, questions: Any, *, among: int | None = None, encoding: str = "utf-8") -> Assessment:
        from textwren.tasks.vector_scores import assess

        self._check_fitted()
        return assess(self._scorer, questions, among, encoding)

    def save(self, path: StrPath, *, format: str | None = None, listener: Listener | None = None) -> None:
        """Write a `.wren` file; or word2vec's text (`.vec`, `.txt`) or binary (`.bin`), or the `format` "glove"."""
        from textwren.formats.vector_writing import vector_format, write_vectors

        if kind := vector_format(path, format):
            listener = listener or Listener()
            write_vectors(path, self.words_, self.vectors_, kind, listener)
            if self._scorer.speller:
                listener.notice(f"{path} has the known words only: its format can't hold subwords.")
        else:
            super().save(path)

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        """Once trained, it is given a file of questions, which `evaluate` reads."""
        return paths[0] if self._is_fitted() else read_lines(*paths, **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        if dev is not None:
            raise OptionError("Word vectors hold nothing out. Leave --dev out, and use `evaluate` afterwards.")
        if not (lines := as_lines(texts)):
            raise DataError("There are no lines to learn from.")
        return [lines]

    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner:
        texts, sizes = parts[0].texts, settings["char_ngrams"] or [3, 6]
        if settings["char_ngrams"] and (not settings["subwords"] or len(sizes) != 2 or sizes[0] > sizes[1]):
            raise OptionError("--char-ngrams goes with --subwords, and takes the shortest and the longest: 3,6.")
        splitter = Splitter({"rule": settings["tokenizer"] or _rule_for(texts)}, not settings["keep_case"])
        limits = Limits(None, settings["max_words"], settings["min_count"] or (5 if texts.size > 1_000_000 else 1))
        words, corpus, _ = read_corpus([texts], splitter, limits, settings["threads"], listener)
        settings["subwords"] = settings["subwords"] and sizes
        return resolve("shallow.word2vec.VectorLearner")(
            Problem((words, corpus), None, len(texts), settings, lambda *_: 0.0, listener)
        )

    def _groups(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        raise OptionError("Word vectors have no held-out score to tune on. Train each setting, and use `evaluate`.")

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        return {}

    def _learned(self) -> dict[str, Any]:
        return {}

    def _restore(self, learned: dict[str, Any]) -> None:
        if not isinstance(self._scorer, WordTable):
            raise ValueError("it holds no word vectors")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(False), TransformerTags(), input_tags=InputTags(one_d_array=True, string=True))
