"""Options, written once for Python and the command line. Nothing here imports NumPy, so that `--help` is quick."""
