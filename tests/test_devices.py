"""What is learned on a GPU is the same model on a CPU."""

import pickle

import pytest
import torch

import textwren

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
WORDS = [["Ada", "saw", "the", "cat"], ["the", "dog", "ran"], ["Bo", "ran"]] * 5
ARCS = [
    [(2, "nsubj"), (0, "root"), (4, "det"), (2, "obj")],
    [(2, "det"), (3, "nsubj"), (0, "root")],
    [(2, "nsubj"), (0, "root")],
] * 5
BRACKETS = [
    "(S (NP (N Ada)) (VP (V saw) (NP (D the) (N cat))))",
    "(S (NP (D the) (N dog)) (VP (V ran)))",
    "(S (NP (N Bo)) (VP (V ran)))",
] * 5
TEXTS = list(map(" ".join, WORDS))
CASES = {
    "arcs": (textwren.Parser, (WORDS, ARCS), WORDS, "las"),
    "brackets": (textwren.Parser, (BRACKETS, None), WORDS, "f1"),
    "seq2seq": (textwren.Seq2Seq, (TEXTS, [" ".join(each[::-1]) for each in WORDS]), TEXTS, "exact_match"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_model_learns_on_a_gpu_and_predicts_alike_on_a_cpu(case):
    task, data, inputs, score = CASES[case]
    model = task(device="cuda", epochs=40, threads=1).fit(*data, dev=data if data[1] else data[0])
    assert next(model._scorer.network.parameters()).is_cuda
    assert model.evaluate(*data)[score] == 1
    assert pickle.loads(pickle.dumps(model)).predict(inputs) == model.predict(inputs)
