"""Write the word vectors of a spaCy pipeline, such as en_core_web_lg, as a word2vec binary file for `--vectors`.

Run it with a Python that has spaCy, such as that of build/neural-peers.
"""

import argparse
from pathlib import Path

import spacy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", help="an installed pipeline's name, or its folder")
    parser.add_argument("output", type=Path, help="the file to write")
    options = parser.parse_args()

    vocabulary = spacy.load(options.pipeline).vocab
    matrix = vocabulary.vectors.data.astype("<f4", copy=False)
    rows = {vocabulary.strings[key]: row for key, row in vocabulary.vectors.key2row.items()}
    # The format ends a key at white space.
    words = [word for word in rows if word.encode().split() == [word.encode()]]
    options.output.parent.mkdir(parents=True, exist_ok=True)
    with options.output.open("wb") as file:
        file.write(f"{len(words)} {matrix.shape[1]}\n".encode())
        for word in words:
            file.write(word.encode() + b" " + matrix[rows[word]].tobytes() + b"\n")
    print(f"Wrote {len(words):,} vectors. Left out {len(rows) - len(words):,} keys that hold white space.")


if __name__ == "__main__":
    main()
