"""The learners that run on PyTorch. A network is an embedder, an encoder and a head."""

import os

# Read when PyTorch loads. By default its threads spin so long for each other that, when another program takes one of
# their cores, a small network trains hundreds of times more slowly.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
# oneDNN keeps what it has made for each shape of batch, and shapes seldom repeat: training would grow by gigabytes.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "256")
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")
