"""The paths, and their description in OpenAPI."""

import contextlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response

from textwren.errors import DataError, TextwrenError
from textwren.formats.json_records import dump
from textwren.options.declare import settle
from textwren.options.serving import AppOptions
from textwren.server.bodies import Body, input_of, parsed
from textwren.server.guard import UPLOAD_SECONDS, Guard, read_body
from textwren.server.tasks import LABEL, TEXT, WHOLE, Question, Schema, listed, record, task_of, when
from textwren.server.workers import MOST_WAITING, SHORT_BYTES, SHORT_TEXTS, Lane, warm_up
from textwren.version import __version__

_JSON = "application/json"
_PAGE = {"index.html": "text/html", "page.css": "text/css", "page.js": "text/javascript", "views.js": "text/javascript"}
# Besides these only numbers are shown. Settings, columns, history and units can hold paths and training words.
_SHOWN = ("task", "model", "labels", "finds", "held_out")


def _content(schema: Schema) -> dict[str, Any]:
    return {"content": {_JSON: {"schema": schema}}}


def _fixed(content: bytes, kind: str) -> Any:
    async def fixed() -> Response:
        return Response(content, media_type=kind)

    return fixed


class _Service:
    def __init__(self, model: Any, max_bytes: int, max_texts: int, max_top: int) -> None:
        self.model, self.facts, self.input = model, model.info(), input_of(model, SHORT_BYTES)
        self.options, self._quick = warm_up(model, self.input)
        self.limits = {"bytes": max_bytes, "texts": max_texts, "top": max_top}
        if model.task in ("lm", "seq2seq"):  # `top` takes a pass over the whole vocabulary, or a wider beam
            self.limits["texts_with_top"] = max(1, max_texts // 10)
        self.one, self.batch = (Body(self.input, self.options, max_top, most) for most in (None, max_texts))
        self._short, self._long = Lane(), Lane()

    def info(self) -> dict[str, Any]:
        shown = {name: value for name, value in self.facts.items() if name in _SHOWN or isinstance(value, int | float)}
        width = {"width": len(self.input.samples[0])} if self.input.kind == "row" else {}
        return shown | {"input": self.input.kind, **width, "options": self.options, "limits": self.limits}

    async def predict(self, request: Request) -> Response:
        body = await read_body(request, self.limits["bytes"])
        fields = parsed(body)
        is_batch = self.batch.key in fields
        inputs, options = (self.batch if is_batch else self.one).read(fields)
        inputs = inputs if is_batch else [inputs]
        if "top" in options and len(inputs) > (most := self.limits.get("texts_with_top", len(inputs))):
            raise HTTPException(422, f'With "top", the limit is {most:,} texts a request.')

        def job() -> bytes:
            results = self.model.results(inputs, **options) if inputs else []
            return dump({"results": results} if is_batch else results[0])

        is_short = len(body) <= SHORT_BYTES and len(inputs) <= SHORT_TEXTS
        if is_short and self._quick is not None and self._quick.issuperset(options):
            return Response(job(), media_type=_JSON)  # going to a thread would take longer than the work
        return await self._in_lane(job, is_short)

    def asking(self, question: Question, shape: Body) -> Any:
        for sample in (self.input.samples[0], *getattr(self.model, "words_", ())[:1]):  # to warm it up
            with contextlib.suppress(DataError):
                question.answer(self.model, sample)

        async def ask(request: Request) -> Response:
            body = await read_body(request, self.limits["bytes"])
            text, options = shape.read(parsed(body))
            is_short = len(body) <= SHORT_BYTES
            return await self._in_lane(lambda: dump(question.answer(self.model, text, **options)), is_short)

        return ask

    async def _in_lane(self, job: Callable[[], bytes], is_short: bool) -> Response:
        return Response(await (self._short if is_short else self._long).run(job), media_type=_JSON)


async def _refused(request: Request, error: Exception) -> Response:
    return Response(dump({"detail": str(error)}), 422, media_type=_JSON)


def _add_posts(app: FastAPI, service: _Service) -> None:
    task, limits = task_of(service.model), service.limits
    causes = {
        400: "The body isn't valid JSON in UTF-8",
        403: "The Host header names a host that isn't allowed",
        408: f"The body took over {UPLOAD_SECONDS} seconds to arrive",
        413: f"The body has over {limits['bytes']:,} bytes",
        415: "The Content-Type isn't application/json",
        422: "A field is missing, unknown, of the wrong type or over its limit, or the model can't use the input",
        503: f"{MOST_WAITING} requests are waiting already",
    }
    errors: Any = {status: {"description": cause, **_content(record(detail=TEXT))} for status, cause in causes.items()}

    def add(name: str, endpoint: Any, summary: str, body: Schema, result: Schema, note: str | None = None) -> None:
        # The plain route answers, with less work for each request. FastAPI's own, behind it, is for the description.
        app.add_route(f"/{name}", endpoint, ["POST"], include_in_schema=False)
        app.post(
            f"/{name}", operation_id=name, summary=summary, description=note,
            responses={200: _content(result)} | errors,
            openapi_extra={"requestBody": {"required": True, **_content(body)}},
        )(endpoint)  # fmt: skip

    note = "One input gives its result. A list gives `results`, in the same order."
    note += f" With `top`, a list can have {limits['texts_with_top']:,} texts." if "texts_with_top" in limits else ""
    bodies = {"oneOf": [service.one.schema(), service.batch.schema()]}
    results = {"anyOf": [task.result, record(results=listed(task.result))]}
    add("predict", service.predict, "Run the model on one input or on a batch", bodies, results, note)
    for name, question in task.questions.items():
        shape = Body(service.input, question.options, limits["top"])
        add(name, service.asking(question, shape), question.summary, shape.schema(), question.result)


def _add_gets(app: FastAPI, service: _Service) -> None:
    info = record(
        task=TEXT,
        model=TEXT,
        labels=when("a classifier, a tagger or a parser", listed(LABEL)),
        input={"enum": ["text", "pair", "row"]},
        options=listed(TEXT),
        limits=record(**dict.fromkeys(service.limits, WHOLE)),
    )
    for name, summary, content, schema in (
        ("health", "Check that the server answers", {"status": "ok"}, record(status={"const": "ok"})),
        ("info", "Describe the model, the options that it takes and the limits", service.info(), info),
    ):
        endpoint = _fixed(dump(content), _JSON)
        app.get(f"/{name}", operation_id=name, summary=summary, responses={200: _content(schema)})(endpoint)
        app.head(f"/{name}", include_in_schema=False)(endpoint)
    for name, kind in _PAGE.items():
        endpoint = _fixed((files(__package__) / "page" / name).read_bytes(), kind)
        app.api_route(f"/{name.removesuffix('index.html')}", methods=["GET", "HEAD"], include_in_schema=False)(endpoint)


def create_app(model: Any, **options: Any) -> FastAPI:
    """An ASGI application that serves a trained model, which is warmed up first.

    Takes `max_bytes`, `max_texts`, `max_top` and `allow_host`.
    """
    settings = settle(AppOptions(**options))
    hosts = settings.pop("allow_host") or ()
    service = _Service(model, **settings)
    # FastAPI's pages of documentation load their scripts from other sites, and its telemetry can export requests.
    app = FastAPI(
        title=f"textwren {model.title}", version=__version__, docs_url=None, redoc_url=None, redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )  # fmt: skip
    app.add_middleware(Guard, hosts=hosts)
    app.add_exception_handler(TextwrenError, _refused)
    _add_posts(app, service)
    _add_gets(app, service)
    return app
