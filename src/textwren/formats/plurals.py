"""Counts in messages."""


def several(count: int, things: str) -> str:
    """With "rows": 1 row, or 2,000 rows."""
    return f"{count:,} {things.removesuffix('s') if count == 1 else things}"
