"""The learners that run on PyTorch. A network is an embedder, an encoder and a head."""
