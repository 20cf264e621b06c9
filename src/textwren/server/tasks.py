"""What the server knows of each task. `page/views.js` has the matching table of how each is drawn."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from textwren.errors import DataError

Schema = dict[str, Any]
TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
LABEL = {"type": ["string", "number", "boolean"]}
_FINITE = {"type": ["number", "null"], "description": "null if the model gives a word no chance at all"}


def record(**fields: Schema) -> Schema:
    """An object. Fields that are there only sometimes are marked with `when`."""
    required = [name for name, field in fields.items() if "x-when" not in field]
    return {"type": "object", "properties": fields, "required": required}


def listed(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def when(cause: str, field: Schema) -> Schema:
    return field | {"x-when": cause, "description": f"Only with {cause}."}


class Question(NamedTuple):
    """A path that takes one text."""

    summary: str
    answer: Callable[..., dict[str, Any]]
    """Takes the model, the text and the options."""
    result: Schema
    options: tuple[str, ...] = ()


class Task(NamedTuple):
    result: Schema
    """One item of the model's `results`."""
    options: tuple[str, ...] = ()
    """Those of `results` that aren't in `PredictOptions`."""
    takes_words: bool = False
    questions: Mapping[str, Question] = {}
    """Its paths besides /predict."""


def _neighbours(model: Any, text: str, top: int = 10) -> dict[str, Any]:
    query = text.strip()
    if query not in model and not (query := model.transform(text)).any():
        raise DataError("The model has no vector for any of these words.")
    return {"neighbours": [{"word": w, "similarity": round(cosine, 4)} for w, cosine in model.similar(query, top=top)]}


def _picture(model: Any, text: str) -> dict[str, Any]:
    from textwren.report.trees import tree_svg

    return {"svg": tree_svg(model.predict(text))}


_EVIDENCE = when("`explain`", listed(record(text=TEXT, weight=NUMBER)))
_OFFSET = WHOLE | {"description": "Counts the code points of a text, or the words of a list."}
_TREE = {
    "tags": {"anyOf": [listed(LABEL), {"type": "null"}]},
    "heads": when("dependencies", listed(WHOLE)),
    "labels": when("dependencies", listed(TEXT)),
    "constituents": when("constituents", listed({"type": "array", "prefixItems": [WHOLE, WHOLE, TEXT]})),
    "brackets": when("constituents", TEXT),
    "too_long": when("a sentence that was parsed in pieces", {"const": True}),
}
_OUTPUT: dict[str, Schema] = {
    "output": {"type": ["string", "null"], "description": "null if the source is over the limit on length"},
    "score": {"type": ["number", "null"]},
    "truncated": {"type": "boolean", "description": "Whether the output hit the limit on length."},
    "compiles": when("a database", {"type": "boolean"}),
}
TASKS = {
    "classifier": Task(
        record(
            label={
                "anyOf": [LABEL, listed(LABEL), {"type": "null"}],
                "description": "A list from a multi-label model. Otherwise one, or null below `min_probability`.",
            },
            probability={"anyOf": [NUMBER, listed(NUMBER)]},
            top=when("`top`", listed(record(label=LABEL, probability=NUMBER))),
            evidence=_EVIDENCE,
        )
    ),
    "regressor": Task(record(value=NUMBER, evidence=_EVIDENCE)),
    "tagger": Task(
        record(
            tags=when("a list of words", listed(LABEL)),
            spans=listed(record(start=_OFFSET, end=_OFFSET, text=TEXT, label=LABEL, probability=NUMBER)),
        ),
        takes_words=True,
    ),
    "parser": Task(
        {
            "anyOf": [
                record(
                    sentences=listed(record(words=listed(TEXT), text=TEXT, offsets=listed(listed(_OFFSET)), **_TREE))
                ),
                record(**_TREE),
            ]
        },
        takes_words=True,
        questions={"draw": Question("Draw the trees of a text as SVG", _picture, record(svg=TEXT))},
    ),
    "seq2seq": Task(
        record(**_OUTPUT, top=when("`top`", listed(record(**_OUTPUT))), too_long=when("such a source", {"const": True}))
    ),
    "lm": Task(
        record(
            logprob=_FINITE,
            perplexity=_FINITE,
            tokens=WHOLE,
            unknown_words=WHOLE,
            unknown_word_rate=NUMBER,
            next=when("`top`", listed(record(word=TEXT, probability=NUMBER))),
            words=when("`explain`", listed(record(word=TEXT, logprob=_FINITE))),
        )
    ),
    "vectors": Task(
        record(vector=listed(NUMBER)),
        questions={
            "similar": Question(
                "Find the words nearest to a word, or to the mean of a text's words",
                _neighbours,
                record(neighbours=listed(record(word=TEXT, similarity=NUMBER))),
                ("top",),
            )
        },
    ),
    "autoencoder": Task(record(error=NUMBER, code=when("`codes`", listed(NUMBER))), ("codes",)),
}


def task_of(model: Any) -> Task:
    """A task that has no entry is still served, with its results undescribed."""
    return TASKS.get(model.task) or Task(record())
