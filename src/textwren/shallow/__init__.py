"""The learners that run on Numba."""
