"""Search: scores in, structures out."""
