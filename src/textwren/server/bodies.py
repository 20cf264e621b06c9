"""What a request's body may hold. One declaration both checks bodies and describes them in OpenAPI."""

import dataclasses
from collections.abc import Iterable
from typing import Annotated, Any, Literal, NamedTuple

import orjson
from fastapi import HTTPException
from pydantic import ConfigDict, Field, ValidationError, create_model

from textwren.errors import OptionError
from textwren.options.declare import Option, declared
from textwren.options.predicting import PredictOptions
from textwren.server.tasks import task_of

OPTIONS = declared(PredictOptions) | {"codes": Option("also give the autoencoder's code", bool)}
_SAMPLE = "Ada flew to Oslo, didn't she? The naïve 北京 guide cost 12.50. "


class Input(NamedTuple):
    """The kind of thing that a model makes one prediction for."""

    kind: str
    type: Any
    described: str
    samples: list[Any]
    """One for each way through the model's code. The first is short."""
    long_sample: Any
    key: str = "text"


def input_of(model: Any, long: int) -> Input:
    text = (_SAMPLE * long)[:long]
    if (reads := getattr(model, "reads_", "text")) != "text":  # a client must never choose a file to be opened
        raise OptionError(
            f"This model reads {reads}, which the server doesn't take. Use `textwren predict`, or Python."
        )
    if width := getattr(model._scorer, "width", None):
        number = Annotated[float, Field(gt=-1e38, lt=1e38)]
        row = [1.0] * width
        return Input("row", _list(number, width, width), f"a list of {width} numbers", [row], row, "row")
    if model.takes_pairs_:
        return Input("pair", _list(str, 2, 2), "a list of two strings", [[_SAMPLE, "Ada"], ["", ""]], [text, "Ada"])
    if task_of(model).takes_words:
        return Input("text", str | _list(str), "a string or a list of words", [_SAMPLE, "", _SAMPLE.split()], text)
    return Input("text", str, "a string", [_SAMPLE, ""], text)


def _list(item: Any, least: int | None = None, most: int | None = None) -> Any:
    return Annotated[list[item], Field(min_length=least, max_length=most, fail_fast=True)]


def _option_field(spec: Option) -> tuple[Any, Any]:
    kind: Any = Literal[tuple(spec.choices)] if spec.choices else spec.type
    return Annotated[kind, Field(ge=spec.minimum, le=spec.maximum)] | None, Field(None, description=spec.help)


def parsed(body: bytes) -> dict[str, Any]:
    try:
        fields = orjson.loads(body)  # which also refuses lone surrogates, NaN and bytes that aren't UTF-8
    except orjson.JSONDecodeError as error:
        raise HTTPException(400, f"The body isn't valid JSON: {error}.") from None
    if type(fields) is not dict:
        raise HTTPException(422, 'The body must be a JSON object, such as {"text": "Hello"}.')
    return fields


class Body:
    """One input or, given `most`, a list of them, with options."""

    def __init__(self, given: Input, options: Iterable[str], max_top: int, most: int | None = None) -> None:
        self.key, self.most = given.key + "s" * bool(most), most
        self._wanted = f"a list whose items are each {given.described}" if most else given.described
        specs = OPTIONS | {"top": dataclasses.replace(OPTIONS["top"], maximum=max_top)}
        sample = [given.samples[0]] if most else given.samples[0]
        inputs = _list(given.type, None, most) if most else given.type, Field(examples=[sample])
        fields: Any = {self.key: inputs} | {name: _option_field(specs[name]) for name in options}
        config = ConfigDict(strict=True, extra="forbid")
        self._names, self._model = list(fields), create_model("Batch" if most else "One", __config__=config, **fields)

    def schema(self) -> dict[str, Any]:
        return self._model.model_json_schema()

    def read(self, fields: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The input or inputs, and the options that are set."""
        if self.key not in fields:
            raise HTTPException(422, f'The body needs "{self.key}": {self._wanted}.')
        for name in fields:
            if name not in self._names:
                known = ", ".join(f'"{each}"' for each in self._names)
                raise HTTPException(422, f'This model takes no "{name[:40]}" here. It takes {known}.')
        inputs = fields[self.key]
        if self.most and type(inputs) is list and len(inputs) > self.most:
            raise HTTPException(422, f"There are {len(inputs):,} {self.key}, and the limit is {self.most:,} a request.")
        try:
            self._model.model_validate(fields)
        except ValidationError as error:
            raise HTTPException(422, self._explained(error.errors()[0])) from None
        return inputs, {name: value for name, value in fields.items() if value and name != self.key}

    def _explained(self, error: Any) -> str:
        name, *inner = error["loc"]
        if name != self.key:
            return f'"{name}"{error["msg"].removeprefix("Input")}.'
        place = f", and item {inner[0]} isn't" if self.most and inner else ""
        return f'"{name}" must be {self._wanted}{place}.'
