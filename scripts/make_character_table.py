#!/usr/bin/env python3
"""Write the character table that new models are trained with, from this Python's Unicode database.

Every model keeps a copy of its table, so running this again never changes a saved model.
"""

import sys
import unicodedata
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from textwren.text import characters

UNSPACED_SCRIPTS = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "BOPOMOFO", "THAI", "LAO", "KHMER", "MYANMAR", "YI ")
LOOKALIKES = dict.fromkeys("‘’ʼ´", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑", "-")


def spelling(character: str) -> str:
    if character in LOOKALIKES:
        return LOOKALIKES[character]
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())


def kind(character: str) -> int:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character.isspace() or category == "Cc" or character == "\u200b":
        return characters.SPACE
    if category == "Cf" or "VARIATION SELECTOR" in name:
        return characters.IGNORED
    first = spelling(character)[0]
    if category[0] not in "LMN" or unicodedata.category(first)[0] not in "LMN":
        return characters.SYMBOL
    if (unicodedata.category(first)[0] == "M" and category != "Lo") or "JUNGSEONG" in name or "JONGSEONG" in name:
        return characters.MARK
    if category[0] == "N":
        return characters.DIGIT
    if unicodedata.name(first, "").startswith(UNSPACED_SCRIPTS):
        return characters.UNSPACED
    return characters.UPPER if category in ("Lu", "Lt") else characters.LOWER


def main() -> None:
    everything = list(map(chr, range(characters.CODE_POINTS)))
    spellings = {character: spelled for character in everything if (spelled := spelling(character)) != character}
    characters.SHIPPED.write_bytes(characters.pack_table(list(map(kind, everything)), spellings))
    print(f"Wrote {characters.SHIPPED.name} for Unicode {unicodedata.unidata_version}")


if __name__ == "__main__":
    main()
