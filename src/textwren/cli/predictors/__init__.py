"""What `textwren predict` reads and writes for each kind of model.

Each module's `predict` yields the size of each batch when it is written.
"""
