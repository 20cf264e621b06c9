"""Scores tags on a treebank's `# text` lines, with words aligned by their characters as in the CoNLL 2018 task.

A place is (start, end, index, count): a word is the index-th of the count words written as text[start:end].
"""

from itertools import groupby

from tagger_sets import blocks


def gold_sentence(block):
    """The text, and for each word its UPOS and the places at which it may be found."""
    text = next(line.removeprefix("# text = ") for line in block if line.startswith("# text = "))
    rows = (line.split("\t") for line in block if line[0] != "#" and "." not in line.partition("\t")[0])
    words, end = [], 0
    for row in rows:
        first, _, last = row[0].partition("-")
        parts = [next(rows) for _ in range(int(first), int(last) + 1)] if last else [row]
        start = text.index(row[1], end)
        end = start + len(row[1])
        # "do" and "n't" also have characters of their own in "don't"; "de" and "le" have none in "du".
        spelled, at = "".join(part[1] for part in parts) == row[1], start
        for index, part in enumerate(parts):
            own = [(at, at + len(part[1]), 0, 1)] if spelled else []
            words.append((part[3], [(start, end, index, len(parts)), *own]))
            at += len(part[1])
    return text, words


def labels_by_place(spans):
    labels = {}
    for (start, end), group in groupby(spans, key=lambda span: (span.start, span.end)):
        sharing = list(group)
        labels |= {(start, end, index, len(sharing)): span.label for index, span in enumerate(sharing)}
    return labels


def raw_text_scores(tagger, file):
    """The F1 of the words, and that of the words with their tags."""
    texts, sentences = zip(*map(gold_sentence, blocks(file)), strict=True)
    aligned = correct = total = 0
    for words, spans in zip(sentences, tagger.spans(list(texts)), strict=True):
        labels = labels_by_place(spans)
        total += len(words) + len(spans)
        for tag, places in words:
            found = [labels[place] for place in places if place in labels]
            aligned += bool(found)
            correct += tag in found
    return 2 * aligned / total, 2 * correct / total
