"""`Parser`: a dependency or constituency tree for each sentence."""

import dataclasses
import os
from itertools import chain, compress
from typing import Any, Self

import numpy as np

from textwren.data import cuts
from textwren.errors import DataError
from textwren.formats.plurals import counted
from textwren.options.parsing import ParserOptions
from textwren.progress import Listener
from textwren.tasks import course
from textwren.tasks.assessment import Assessment
from textwren.tasks.gold import documents_of, learn_segmenter
from textwren.tasks.registry import resolve
from textwren.tasks.sentence_model import RUN_WORDS, SentenceModel, pieces, spelled
from textwren.tasks.treebank import Treebank, as_treebank, read_treebank
from textwren.tasks.word_finder import WordFinder, is_raw
from textwren.text.words import Sentences
from textwren.training.learner import Learner, Problem
from textwren.training.parsing import MOST_WORDS, Forest, Inventory, Parsed, TreeFinder
from textwren.training.tree_scores import tree_scores
from textwren.trees import ConstituencyTree, DependencyTree, unescaped

_MOST_LABELS = 4096
_HEADLINES = {DependencyTree.kind: "las", ConstituencyTree.kind: "f1"}


class Parser(SentenceModel, ParserOptions):
    """Its methods take a list whose items are raw texts or lists of words. A bare string gives that text's result."""

    task = title = "parser"
    _scorer: TreeFinder

    def fit(self, trees: Any, arcs: Any = None, *, dev: Any = None, listener: Listener | None = None) -> Self:
        """Learn from a `Path` or the result of `textwren.read_treebank`; from a list of trees or of their brackets; or
        from lists of words and lists of `(head, label)` or `(head, label, tag)`. `dev` is the same, or such a pair."""
        return course.fit(self, trees, arcs, None, dev, listener)

    @property
    def kind_(self) -> str:
        """What it finds: "dependencies" or "constituents"."""
        self._check_fitted()
        return self._scorer.inventory.kind

    @property
    def labels_(self) -> list[str]:
        """The labels of arcs or of phrases, the commonest first."""
        is_chained, labels = self.kind_ == ConstituencyTree.kind, self._scorer.inventory.labels
        return list(dict.fromkeys(chain.from_iterable(labels) if is_chained else labels))

    @property
    def headline(self) -> str:
        return _HEADLINES[self.kind_]

    def predict(self, sentences: Any) -> Any:
        """For a list of words, its tree. For a raw text, a list with the tree of each sentence.

        A treebank's sentences are parsed afresh, and `textwren.write_trees` then keeps the rest of their file.
        """
        if not isinstance(sentences, Treebank | os.PathLike):
            return self._map(self._trees, sentences)
        given = as_treebank(sentences, None, Listener()).trees
        found = self._map(self._trees, [list(tree.words) for tree in given])
        return [dataclasses.replace(tree, source=each.source) for tree, each in zip(found, given, strict=True)]

    def results(self, texts: Any, **options: Any) -> list[dict[str, Any]]:
        """For each text, the fields that `textwren predict` writes."""
        self._predicting(options)
        return list(map(fields_of, self.predict([texts] if isinstance(texts, str) else texts)))

    def evaluate(self, trees: Any, arcs: Any = None) -> dict[str, Any]:
        """On the gold words: UAS and LAS as in the CoNLL 2018 shared task, or labelled bracket F1 as in evalb."""
        return self._assess(trees, arcs).scores

    def _assess(self, trees: Any, arcs: Any = None) -> Assessment:
        data = as_treebank(trees, arcs, Listener())
        _check_kind(data, self.kind_)
        sizes = {"sentences": len(data), "words": sum(len(tree.words) for tree in data)}
        said, sentences = self.predict(data), [record.words for record in data.records]
        return Assessment(sizes | tree_scores(data.trees, said), self.predict, sentences, data=data, said=said)

    def _trees(self, run: list[Any]) -> list[Any]:
        if not is_raw(run[0]):
            is_spelled_out = self.kind_ == ConstituencyTree.kind
            return self._parsed(self._finder.split(list(map(unescaped, run)) if is_spelled_out else run).sentences, run)
        sentences, firsts, starts, ends = self._finder.split(run)
        words = spelled(sentences)
        trees = self._parsed(sentences, words)
        places = pieces(list(zip(starts.tolist(), ends.tolist(), strict=True)), sentences.offsets)
        for tree, own, text in zip(trees, places, np.repeat(np.arange(len(run)), np.diff(firsts)), strict=True):
            tree.offsets, tree.text = own, run[text][own[0][0] : own[-1][1]]
        return pieces(trees, firsts)

    def _parsed(self, sentences: Sentences, words: list[list[str]]) -> list[Any]:
        """A sentence over the limit is parsed in equal pieces, which are then hung from the first."""
        offsets, inventory = sentences.offsets, self._scorer.inventory
        lengths = np.diff(offsets)
        long = np.flatnonzero(lengths > MOST_WORDS).tolist()
        edges = [np.linspace(offsets[at], offsets[at + 1], 1 - -lengths[at] // MOST_WORDS, dtype=int) for at in long]
        cut = sentences._replace(offsets=np.unique(np.concatenate([offsets, *edges])))
        runs = cuts(cut.offsets, RUN_WORDS)
        parts = [cut] if len(runs) == 1 else [cut.part(*run) for run in runs]
        found = [self._scorer.parse(self._finder.marked(part)) for part in parts]
        parsed = Parsed.join(found or [Parsed(*np.zeros((4, 0), np.int64))])
        for bounds in edges:
            _hang(parsed, bounds, inventory)
        trees = inventory.trees(words, parsed)
        for at in long:
            trees[at].too_long = True
        return trees

    def _read(self, paths: list[str], training: Any, **options: Any) -> Any:
        return read_treebank(*paths, **options)

    def _parts(self, texts: Any, labels: Any, weights: Any, dev: Any, listener: Listener) -> list[Any]:
        parts = [as_treebank(texts, labels, listener)]
        if dev is not None:
            is_pair = isinstance(dev, tuple) and len(dev) == 2 and not hasattr(dev[0], "kind") and not is_raw(dev[0])
            pair = dev if is_pair else (dev, None)
            parts.append(as_treebank(pair[0], pair[1], listener, "The dev set"))
            _check_kind(parts[1], parts[0][0].kind)
        return [_within_limit(part, listener) for part in parts]

    def _learner(self, parts: list[Any], settings: dict[str, Any], listener: Listener) -> Learner:
        self._check_against(parts, settings)
        data, trees = parts[0], list(chain.from_iterable(parts))
        inventory, gold = Inventory.learn(data.trees)
        if (count := max(len(inventory.labels), len(inventory.tags))) > _MOST_LABELS:
            raise DataError(f"{data.name} has {count:,} different labels or tags, and the limit is {_MOST_LABELS:,}.")
        sentences = Sentences.given([record.words for part in parts for record in part.records])
        self._finder = WordFinder.learn(learn_segmenter(data), None, sentences, len(data))
        documents = np.append(documents_of(data, np.arange(len(data))), np.arange(len(trees) - len(data)))
        forest, headline = Forest(inventory, gold, trees, documents), _HEADLINES[inventory.kind]

        def judge(outputs: Any, rows: np.ndarray) -> float:
            return float(_scores(forest, [outputs], rows)[headline])

        problem = Problem(self._finder.marked(sentences), forest, len(data), settings, judge, listener)
        problem.shown = headline.upper(), float
        return resolve("neural.parsing.ParserLearner")(problem)

    def _conclude(
        self, problem: Problem, outputs: list[Any], held: list[np.ndarray], distinct: float
    ) -> dict[str, Any]:
        scores = _scores(problem.targets, outputs, np.concatenate(held)) if outputs else {}
        return {name: scores[name] for name in ("uas", "las", "f1", "tag_accuracy") if name in scores}

    def _facts(self) -> dict[str, Any]:
        return {"finds": self.kind_, "labels": self.labels_, "longest_sentence": MOST_WORDS}

    def _learned(self) -> dict[str, Any]:
        return {"words": self._finder.state()}

    def _restore(self, learned: dict[str, Any]) -> None:
        self._finder = WordFinder.from_state(learned["words"])
        if not isinstance(self._scorer, TreeFinder) or self._scorer.lists or self._finder.gazetteer is not None:
            raise ValueError("it holds no parser")


def fields_of(found: Any) -> dict[str, Any]:
    """Of the trees of a raw text, or of the tree of a list of words."""
    if isinstance(found, list):
        return {"sentences": [tree.fields() for tree in found]}
    return {name: value for name, value in found.fields().items() if name != "words"}


def _hang(parsed: Parsed, bounds: np.ndarray, inventory: Inventory) -> None:
    """Make one tree of the trees between some bounds. The later tops get the commonest label that can stand inside."""
    firsts = parsed.places.searchsorted(bounds)
    if inventory.kind == DependencyTree.kind:
        tops = firsts[0] + np.flatnonzero(parsed.reaches[firsts[0] : firsts[-1]] == 0)
        parsed.reaches[tops] = tops[0] - tops
    else:
        tops = firsts[:-1]
        parsed.reaches[tops[0]] = bounds[-1] - bounds[0]
    vague = [number for number, label in enumerate(inventory.labels) if label in ("dep", "parataxis")]
    parsed.labels[tops[1:]] = vague[0] if vague else np.argmax(inventory.inside)


def _scores(forest: Forest, outputs: list[Any], rows: np.ndarray) -> dict[str, Any]:
    gold, parsed = [forest.trees[row] for row in rows.tolist()], Parsed.join([Parsed(**each) for each in outputs])
    return tree_scores(gold, forest.inventory.trees([tree.words for tree in gold], parsed))


def _check_kind(data: Treebank, kind: str) -> None:
    if data[0].kind != kind:
        raise DataError(f"{data.name} has {data[0].kind}, and the parser finds {kind}. Give trees of that kind.")


def _within_limit(data: Treebank, listener: Listener) -> Treebank:
    """The trees to learn from, with their words as the network is to see them."""
    fits = [len(tree.words) <= MOST_WORDS for tree in data]
    if long := [record.place for record, fit in zip(data.records, fits, strict=True) if not fit]:
        message = f"{data.name}: {counted(long, 'sentence', f'of over {MOST_WORDS:,} words, left out')}."
        if not any(fits):
            raise DataError(f"{message} None is left. Put a blank line after each sentence.")
        listener.notice(message)
    trees, records = list(compress(data.trees, fits)), list(compress(data.records, fits))
    if trees[0].kind == ConstituencyTree.kind:
        records = [dataclasses.replace(record, words=unescaped(record.words or [])) for record in records]
    return Treebank(records, data.name, trees=trees)
