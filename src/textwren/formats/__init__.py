"""One module per file format, reader beside writer. Readers return raw labels and know no task."""
