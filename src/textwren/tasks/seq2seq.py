"""`Seq2Seq`: a text, a query or a meaning graph for each text or image."""

import os
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from textwren.errors import DataError, OptionError
from textwren.formats.graphs import is_graph
from textwren.formats.parallel import Parallel
from textwren.formats.plurals import counted
from textwren.options.declare import declared, flag, settle
from textwren.options.predicting import PredictOptions
from textwren.options.seq2seq import DEFAULT_IMAGE_ENCODER, DecodingOptions, Seq2SeqOptions
from textwren.progress import Listener
from textwren.tasks import course
from textwren.tasks.assessment import Assessment
from textwren.tasks.decoding import Decoding, Output
from textwren.tasks.inputs import dev_pair
from textwren.tasks.model import Model
from textwren.tasks.parallel import as_parallel, as_sources, read_parallel
from textwren.tasks.registry import resolve
from textwren.tasks.seq2seq_problem import MOST_CHARACTERS, linear_graphs, references, set_problem, without, written
from textwren.text.subwords import marked
from textwren.threads import thread_count
from textwren.training.bitext import MOST_PIECES, Transducer
from textwren.training.learner import Learner, Problem
from textwren.training.splits import Fold, folds_of
from textwren.training.text_scores import text_scores

_SOURCES_AT_ONCE, _MOST_HELD_OUT = 1 << 12, 1000


class Seq2Seq(Model, Seq2SeqOptions):
    """Its methods take a list of sources, and a bare string or path gives that source's result.

    They also take the options of the search: `beam`, `max_length`, `lm`, `lm_weight`, `database` and `query_seconds`.
    """

    task, title, unit = "seq2seq", "sequence-to-sequence model", "pairs"
    headline = "chrf"
    writes_: str
    """"text" or "graphs"."""
    _scorer: Transducer
    _images: Any = None
    _decoding = Decoding({})

    def fit(self, sources: Any, targets: Any = None, *, dev: Any = None, listener: Listener | None = None) -> Self:
        """Learn from two lists, from one `Path` or two, or from the result of `textwren.read_parallel`.

        A source is a text, an image's `Path` or a matrix. A target is a text or a PENMAN graph. `dev` is a pair too.
        """
        return course.fit(self, sources, targets, None, dev, listener)

    @property
    def reads_(self) -> str:
        """ "text", "images" or "vectors"."""
        self._check_fitted()
        return "images" if self._images else "vectors" if self._scorer.source_size else "text"

    def set_decoding(self, **options: Any) -> Self:
        """Choose the search for later calls, which then open its files only once. It isn't saved with the model."""
        self._decoding = Decoding(options)
        return self

    def predict(self, sources: Any, **options: Any) -> Any:
        """The best output for each source. Those that hit the limit on length are named in a logged warning."""
        found = self.outputs([sources] if isinstance(sources, str | os.PathLike) else sources, **options)
        if cut := [f"item {number}" for number, own in enumerate(found) if own[0].truncated]:
            Listener().notice(truncation_notice(cut))
        return found[0][0].text if isinstance(sources, str | os.PathLike) else [own[0].text for own in found]

    def outputs(self, sources: Any, top: int = 1, **options: Any) -> Any:
        """For each source its `top` best outputs, each with its `text`, `score`, `truncated` and `compiles`."""
        if isinstance(sources, str | os.PathLike):
            return self.outputs([sources], top, **options)[0]
        found = self._outputs(as_sources(sources), settle(PredictOptions(top=top))["top"], self._search(options))
        if long := [f"item {number}" for number, own in enumerate(found) if not own]:
            raise DataError(f"{overlong_notice(long)} Split them into sentences.")
        return found

    def results(self, sources: Any, **options: Any) -> list[dict[str, Any]]:
        """For each source, the fields that `textwren predict` writes. Takes `top`."""
        search = {name: options.pop(name) for name in declared(DecodingOptions) if name in options}
        top = self._predicting(options, "top")["top"]
        sources = as_sources([sources] if isinstance(sources, str | os.PathLike) else sources)
        return [
            _fields(own[0]) | ({"top": list(map(_fields, own))} if top else {})
            if own
            else {"output": None, "score": None, "truncated": False, "too_long": True}
            for own in self._outputs(sources, top or 1, self._search(search))
        ]

    def evaluate(self, sources: Any, targets: Any = None, **options: Any) -> dict[str, Any]:
        """BLEU, chrF and exact match; Smatch for graphs; and with a `database`, execution accuracy.

        An image is scored once, against all its captions.
        """
        return self._assess(sources, targets, **options).scores

    def _assess(self, sources: Any, targets: Any = None, **options: Any) -> Assessment:
        self._check_fitted()
        data, decoding = as_parallel(sources, targets, Listener(), self.columns_), self._search(options)
        if not data:
            raise DataError("There are no pairs to score.")
        if self.writes_ == "graphs":
            linear_graphs(data)  # which names a malformed one
        groups: dict[Any, tuple[Any, list[str]]] = {}
        for number, (source, target) in enumerate(zip(data.sources, data.targets, strict=True)):
            groups.setdefault(source if self._images else number, (source, []))[1].append(target)
        given, wanted = map(list, zip(*groups.values(), strict=True))
        found = [own[0] if own else None for own in self._outputs(given, 1, decoding)]
        said = [self._finish("") if each is None else each.text for each in found]
        scores, triples = self._scores(said, wanted)
        scores, executed = {"pairs": len(data), **scores}, []
        if database := decoding.database:
            executed = [database.execution_scores([query], own[:1]) for query, own in zip(said, wanted, strict=True)]
            totals = {name: sum(each[name] for each in executed) for name in executed[0]}
            scores |= {name: total / len(said) if type(total) is float else total for name, total in totals.items()}
        long = {"too_long": found.count(None)} if None in found else {}
        scores |= {"truncated": sum(each.truncated for each in found if each)} | long
        return Assessment(
            scores, partial(self._outputs, top=1, decoding=decoding), given,
            data=data, wanted=wanted, said=said, outputs=found, triples=triples, executed=executed,
        )  # fmt: skip

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another process must search alike."""
        return super().__getstate__() | {"decoding": self._decoding.options}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        super().__setstate__(pickled)
        self.set_decoding(**pickled["decoding"])

    def _search(self, options: dict[str, Any]) -> Decoding:
        if unknown := options.keys() - declared(DecodingOptions).keys():
            raise OptionError(f"The search has no option {min(unknown)!r}.")
        return Decoding(self._decoding.options | options) if options else self._decoding

    def _finish(self, line: str) -> str:
        if self.writes_ == "text":
            return line
        from textwren.text.linear_graphs import restored

        return restored(line)

    def _scores(self, said: list[str], wanted: list[list[str]]) -> tuple[dict[str, Any], Any]:
        """The scores and, for graphs, each pair's counts of triples."""
        if self.writes_ == "text":
            return text_scores(said, wanted), None
        from textwren.text.linear_graphs import linearised
        from textwren.training.graph_scores import smatch_counts, triple_scores

        gold = [own[0] for own in wanted]
        same = [linearised(graph) == linearised(true) for graph, true in zip(said, gold, strict=True)]
        shares = {"exact_match": same, "well_formed": list(map(is_graph, said))}
        triples = smatch_counts(said, gold)
        return triple_scores(triples) | {name: float(np.mean(each)) for name, each in shares.items()}, triples

    def _outputs(self, sources: list[Any], top: int, decoding: Decoding) -> list[list[Output]]:
        """A source that is too long has none. An empty one has an empty one, as a model would only make things up."""
        self._check_fitted()
        found: list[list[Output]] = []
        for start in range(0, len(sources), _SOURCES_AT_ONCE):
            given = self._prepared(sources[start : start + _SOURCES_AT_ONCE])
            fit = [each for each in given if 0 < len(each) <= MOST_PIECES]
            ranked = iter(decoding.outputs(self._scorer, fit, top, self._finish))
            empty = Output(self._finish(""), 0.0, False, False if decoding.database else None)
            found += [[] if len(each) > MOST_PIECES else next(ranked) if len(each) else [empty] for each in given]
        return found

    def _prepared(self, sources: list[Any]) -> list[Any]:
        """Lists of pieces, or matrices."""
        size, wanted = self._scorer.source_size, {"text": str, "images": str | os.PathLike, "vectors": np.ndarray}
        if not all(isinstance(each, wanted[self.reads_]) for each in sources):
            raise DataError(f"This model reads {self.reads_}, and a source is of another kind.")
        if size is None:
            encode = self._scorer.subwords.encode
            return [encode([marked(each)])[0] if len(each) <= MOST_CHARACTERS else each for each in sources]
        if self._images:
            return self._picture_vectors(sources, Listener())
        if wrong := [each.shape[1] for each in sources if each.shape[1] != size]:
            raise DataError(f"This model reads vectors of {size:,} numbers, and a source's have {wrong[0]:,}.")
        return sources

    def _picture_vectors(self, paths: list[Any], listener: Listener) -> list[Any]:
        distinct = list(dict.fromkeys(filter(None, paths)))
        vectors = self._images.encode(distinct, self.device, thread_count(self.threads), listener)
        known = dict(zip(distinct, vectors, strict=True))
        return [known.get(path, ()) for path in paths]

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        columns = self.columns_ if self._is_fitted() else training and training.columns
        return read_parallel(*paths, remembered=columns, **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        parts = [as_parallel(texts, labels, listener)]
        if dev is not None:
            pair = dev_pair(dev, "sources, targets", Parallel | os.PathLike)
            parts.append(as_parallel(*pair, listener, parts[0].columns, "The dev set"))
        if not all(parts):
            raise DataError("There are no pairs to learn from, or none in the dev set.")
        return [
            without(part, list(map(_is_blank, part.sources, part.targets)), "with an empty side", listener)
            for part in parts
        ]

    def _check_against(self, parts: list[Any], settings: dict[str, Any]) -> None:
        kinds = {_kind(source) for part in parts for source in part.sources}
        if len(kinds) > 1:
            raise DataError(f"The sources must all be of one kind, and there are {' and '.join(sorted(kinds))}.")
        unused = ["image_encoder"] * (kinds != {"images"}) + ["copy"] * (kinds != {"text"})
        if given := [name for name in unused if getattr(self, name) is not None]:
            raise OptionError(f"A {self.title} that reads {min(kinds)} doesn't use {flag(given[0])}. Leave it out.")
        if (settings["dimensions"] or 0) % 2:
            raise OptionError("--dimensions must be even, since the encoder gives half to each direction.")

    def _learner(self, parts: list[Parallel], settings: dict[str, Any], listener: Listener) -> Learner:
        self._check_against(parts, settings)
        learner, first = resolve("neural.transducer_training.TransducerLearner"), parts[0].targets[:20]
        self.writes_ = "graphs" if 2 * sum(map(is_graph, first)) > len(first) else "text"
        self._images = None
        if self.writes_ == "graphs":
            parts = [replace(part, targets=linear_graphs(part)) for part in parts]
        if _kind(parts[0].sources[0]) == "images":
            self._images = resolve("neural.images.ImageEncoder").open(self.image_encoder or DEFAULT_IMAGE_ENCODER)
            parts = [replace(part, sources=self._picture_vectors(part.sources, listener)) for part in parts]
        return learner(set_problem(parts, settings, listener))

    def _groups(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that have the same source."""
        numbers: dict[Any, int] = {}
        keys = (each if isinstance(each, str) else hash(each.tobytes()) for each in problem.inputs.sources)
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        return groups, np.zeros(len(groups), np.int8)

    def _folds(self, groups: np.ndarray, strata: np.ndarray, seed: int, count: int | None) -> list[Fold]:
        """Every output is written afresh after each epoch, so one small part is held out."""
        return folds_of(groups, strata, seed, count or max(10, len(groups) // _MOST_HELD_OUT), count or 1)

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        if not outputs:
            return {}
        said = [self._finish(line) for each in outputs for line in written(problem.inputs.subwords, each)]
        wanted = [list(map(self._finish, own)) for own in references(problem.inputs, np.concatenate(held))]
        scores = self._scores(said, wanted)[0]
        return {name: scores[name] for name in ("bleu", "chrf", "smatch", "exact_match") if name in scores}

    def _facts(self) -> dict[str, Any]:
        return {"reads": self.reads_, "writes": self.writes_, "longest_source": MOST_PIECES}

    def _learned(self) -> dict[str, Any]:
        return {"writes": self.writes_, "images": self._images and self._images.state()}

    def _restore(self, learned: dict[str, Any]) -> None:
        self.writes_ = learned["writes"]
        self._images = learned["images"] and resolve("neural.images.ImageEncoder").from_state(learned["images"])
        if not isinstance(self._scorer, Transducer) or self.writes_ not in ("text", "graphs"):
            raise ValueError("it holds no sequence-to-sequence model")
        if self._images and self._images.size != self._scorer.source_size:
            raise ValueError("its image encoder doesn't fit its network")


def truncation_notice(places: list[str]) -> str:
    return f"{counted(places, 'output', 'hit the limit on length before the end')}. See --max-length."


def overlong_notice(places: list[str]) -> str:
    return f"{counted(places, 'source', f'had over {MOST_PIECES:,} subwords, which is the limit')}."


def _fields(output: Output) -> dict[str, Any]:
    checked = {} if output.compiles is None else {"compiles": output.compiles}
    return {"output": output.text, "score": round(output.score, 6), "truncated": output.truncated, **checked}


def _kind(source: Any) -> str:
    if isinstance(source, np.ndarray):
        return f"vectors of {source.shape[1]:,} numbers"
    return "text" if isinstance(source, str) else "images"


def _is_blank(source: Any, target: str) -> bool:
    return not target.strip() or (isinstance(source, str) and not source.strip())
