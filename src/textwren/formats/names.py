"""The names that people give to columns, folded. A name from these lists also shows that a row is a header."""

from collections.abc import Collection

TEXT_NAMES = frozenset(
    """text texts sentence sentences review reviews review_text comment comments comment_text message messages body
    content description document tweet tweet_text utterance query question feedback title subject headline summary
    abstract post email sms phrase input prompt texte texto testo tekst""".split()  # noqa: SIM905
)
LABEL_NAMES = frozenset(
    """label labels class classes category categories sentiment intent target topic topics tag tags emotion polarity
    rating score stars y kategorie catégorie categoria categoría""".split()  # noqa: SIM905
)
KNOWN_NAMES = TEXT_NAMES | LABEL_NAMES | {"id"}
SOURCE_NAMES = frozenset("source src input question text sentence image file_name filename".split())  # noqa: SIM905
TARGET_NAMES = frozenset(
    "target tgt trg output translation sql query caption amr graph summary answer reference".split()  # noqa: SIM905
)


def free_name(name: str, taken: Collection[str]) -> str:
    """A result never overwrites an input's field."""
    while name in taken:
        name = f"predicted_{name}"
    return name
