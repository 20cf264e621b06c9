"""How far apart two ARPA files are. They are parsed here, so that a fault in our reader hides none in our writer."""

from typing import NamedTuple

import numpy as np


class Difference(NamedTuple):
    shared: int
    unshared: int
    probability: float
    backoff: float


def read_arpa(path):
    """{n-gram: (log10 probability, log10 back-off)}. An absent back-off is 0."""
    entries = {}
    with open(path, "rb") as file:
        for line in file:
            if b"\t" in line:
                probability, ngram, *backoff = line.rstrip(b"\r\n").split(b"\t")
                # <s> is never predicted, and writers give it 0 or -99 as they please.
                entries[ngram] = 0.0 if ngram == b"<s>" else float(probability), float(backoff[0]) if backoff else 0.0
    return entries


def largest_difference(first_path, second_path):
    first, second = read_arpa(first_path), read_arpa(second_path)
    shared = [ngram for ngram in first if ngram in second]
    gaps = np.array([first[ngram] for ngram in shared]) - np.array([second[ngram] for ngram in shared])
    return Difference(len(shared), len(first) + len(second) - 2 * len(shared), *np.abs(gaps).max(axis=0))
