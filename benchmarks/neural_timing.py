"""Prediction timing that is the same for textwren and for the peers in their own environment."""

from timing import best_seconds


def count_words(texts):
    """Split at white space, so that no system's own tokenizer changes the count."""
    return sum(len(text.split()) for text in texts)


def words_a_second(predict, texts, repeats):
    return count_words(texts) / best_seconds(predict, texts, repeats=repeats)


def seconds_a_call(predict_one, texts, repeats):
    return best_seconds(lambda: [predict_one(text) for text in texts], repeats=repeats) / len(texts)
