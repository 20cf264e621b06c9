"""Wall-clock timing, and the number of threads that every system gets."""

from time import perf_counter

THREADS = 2


def timed(function, *arguments):
    """The result of one call, and its seconds."""
    start = perf_counter()
    result = function(*arguments)
    return result, perf_counter() - start


def best_seconds(function, *arguments, repeats):
    """The shortest of several calls, after one to warm up: other work on the machine only ever adds time."""
    function(*arguments)
    return min(timed(function, *arguments)[1] for _ in range(repeats))
