"""Where each task, learner and scorer lives. A module is imported only when a model needs it."""

import importlib
import importlib.util
from typing import Any

from textwren.errors import ModelFileError, missing_extra
from textwren.options.training import NETWORKS

TASKS = {
    "classifier": "tasks.classifier.Classifier",
    "regressor": "tasks.regressor.Regressor",
    "vectors": "tasks.word_vectors.WordVectors",
    "fasttext": "tasks.fasttext_classifier.FastTextClassifier",
    "lm": "tasks.language_model.LanguageModel",
    "tagger": "tasks.tagger.Tagger",
    "parser": "tasks.parser.Parser",
    "seq2seq": "tasks.seq2seq.Seq2Seq",
    "autoencoder": "tasks.autoencoder.Autoencoder",
}
LEARNERS = {
    "linear": "shallow.linear.LinearLearner",
    "bag": "shallow.bag.BagLearner",
    **dict.fromkeys(NETWORKS, "neural.classify.NetworkClassifierLearner"),
    "tree": "shallow.baselines.TreeLearner",
    "knn": "shallow.baselines.NeighbourLearner",
}
SCORERS = {
    "sparse": "shallow.sparse_scorer.SparseScorer",
    "matrix": "shallow.matrix_scorer.MatrixScorer",
    "bag": "shallow.bag.BagScorer",
    "small-sparse": "shallow.small_sparse.SmallSparseScorer",
    "small-fasttext": "shallow.small_fasttext.SmallFastTextScorer",
    "small-network": "neural.small.SmallNetworkScorer",
    "network": "neural.classify.NetworkScorer",
    "autoencoder": "neural.autoencoder.AutoencoderScorer",
    "ngrams": "shallow.counts.table.NgramTable",
    "kenlm": "shallow.counts.kenlm_table.KenlmTable",
    "language-network": "neural.language.NeuralWordScorer",
    "chain": "training.chain_tagger.ChainTagger",
    "tag-network": "neural.tagging.NetworkTagScorer",
    "tag-features": "shallow.crf.FeatureScorer",
    "nested": "neural.nested.NestedTagger",
    "parser": "neural.parsing.NetworkParser",
    "seq2seq": "neural.transducer.NetworkTransducer",
    "gazetteer": "shallow.lookup.LookupTagger",
    "vectors": "training.word_table.WordTable",
    "fasttext": "shallow.fasttext_scorer.FastTextScorer",
    "mixture": "training.mixture.Mixture",
    "ensemble": "training.ensemble.EnsembleScorer",
    "marked-pairs": "shallow.pairs.PairScorer",
    "tree": "shallow.baselines.TreeScorer",
    "knn": "shallow.baselines.NeighbourScorer",
}


def resolve(place: str) -> Any:
    module, _, name = place.rpartition(".")
    if module.startswith("neural.") and not all(
        map(importlib.util.find_spec, ("torch", "tokenizers", "huggingface_hub", "safetensors"))
    ):
        raise missing_extra("This model is a neural network, which needs PyTorch", "neural")
    return getattr(importlib.import_module(f"textwren.{module}"), name)


def revive(state: dict[str, Any]) -> Any:
    """A scorer from its state. Some scorers have others as members."""
    if isinstance(state["kind"], str) and state["kind"] not in SCORERS:
        raise ModelFileError(f"This {state['kind']} model is from a newer textwren. Upgrade textwren.")
    members = {"members": list(map(revive, state["members"]))} if "members" in state else {}
    return resolve(SCORERS[state["kind"]]).from_state(state | members)
