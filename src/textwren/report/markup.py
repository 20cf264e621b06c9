"""Pieces of HTML. Whatever came from a user goes through `text`; the other functions take markup."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from textwren.report.wording import number

_UNSHOWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def clipped(value: Any, length: int) -> str:
    """An end is kept too, since long labels often share their start."""
    whole = str(value)
    return whole if len(whole) <= length else f"{whole[: length - 1 - length // 3]}…{whole[-(length // 3) :]}"


def text(value: Any, length: int = 80) -> str:
    return escape(_UNSHOWABLE.sub(" ", clipped(value, length)))


def figure(value: Any) -> str:
    return number(value) if isinstance(value, float) else f"{value:,}"


def quiet(*sentences: str) -> str:
    return f'<p class="quiet">{" ".join(filter(None, sentences))}</p>' if any(sentences) else ""


def card(heading: str, *parts: str) -> str:
    return f'<section class="card"><h2>{heading}</h2>{"".join(parts)}</section>\n'


def beside(*parts: str) -> str:
    return f'<div class="beside">{"".join(parts)}</div>\n' if any(parts) else ""


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>{body}</details>"


def bar(share: float) -> str:
    return f'<div class="track"><div class="fill" style="width:{min(max(share, 0), 1):.1%}"></div></div>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    head = "".join(f"<th>{name}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>\n" for row in rows)
    return f'<div class="wide"><table class="{kind}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>'
