"""Annotated text: words with tags, and texts with spans."""
