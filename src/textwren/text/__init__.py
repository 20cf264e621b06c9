"""From text to numbers: the tokenizer, vocabularies and features."""
