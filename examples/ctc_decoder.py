"""A textwren language model inside pyctcdecode's beam search: python examples/ctc_decoder.py [MODEL]"""

import math
import sys

import numpy as np
from pyctcdecode import Alphabet, BeamSearchDecoderCTC
from pyctcdecode.language_model import AbstractLanguageModel

import textwren


class WrenLanguageModel(AbstractLanguageModel):
    """`alpha` weighs the model, `beta` is a bonus for each word, and `penalty` is for words that it doesn't know."""

    def __init__(self, lm: textwren.LanguageModel, alpha: float = 0.5, beta: float = 1.5, penalty: float = -10) -> None:
        self.lm, self.alpha, self.beta, self.penalty = lm, alpha, beta, penalty
        self.words = set(lm.vocabulary_[3:])
        self.beginnings = {word[:end] for word in self.words for end in range(len(word) + 1)}

    @property
    def order(self) -> int:
        return self.lm.info().get("order", 5)

    def get_start_state(self) -> object:
        return self.lm.start()

    def score_partial_token(self, partial_token: str) -> float:
        return self.penalty * (partial_token not in self.beginnings)

    def score(self, prev_state: object, word: str, is_last_word: bool = False) -> tuple[float, object]:
        logprob, state = self.lm.step(prev_state, word)
        logprob += self.penalty * (word not in self.words) + (self.lm.step(state, "</s>")[0] if is_last_word else 0)
        return self.alpha * logprob * math.log(10) + self.beta, state


def muffled(text: str, labels: list[str]) -> np.ndarray:
    """Stands in for an acoustic model that tends to hear d as t: a frame for each letter, and a blank after it."""
    chances = np.full((2 * len(text), len(labels)), 1e-4)
    chances[1::2, 0] = 1
    for frame, letter in zip(chances[::2], text, strict=True):
        frame[labels.index(letter)] = 1
        frame[labels.index("t")] += 1.5 * (letter == "d")
    return np.log(chances / chances.sum(axis=1, keepdims=True))


if __name__ == "__main__":
    lines = ["my card never came", "the card is broken", "my cart is empty"]
    lm = textwren.load(sys.argv[1]) if sys.argv[1:] else textwren.LanguageModel(order=3).fit(lines)
    labels = ["", *" abcdefghijklmnopqrstuvwxyz"]
    alphabet, frames = Alphabet.build_alphabet(labels), muffled("my card never came", labels)
    print("alone:     ", BeamSearchDecoderCTC(alphabet).decode(frames))
    print("with model:", BeamSearchDecoderCTC(alphabet, WrenLanguageModel(lm)).decode(frames))
