"""Label Studio's exports, JSON and JSON-MIN, as plain rows with one annotation for each task."""

from typing import Any

from textwren.errors import DataError
from textwren.formats.plurals import counted
from textwren.formats.tagged.request import TaggedRequest

Rows = list[tuple[str, dict[str, Any]]]
"""Each row with its place."""


def is_task(row: dict[str, Any]) -> bool:
    return isinstance(row.get("data"), dict) and "text" not in row


def short_rows(task: dict[str, Any], place: str, name: str) -> Rows:
    """A row for each annotation that wasn't cancelled, as in JSON-MIN."""
    rows = []
    try:
        for annotation in task.get("annotations") or task.get("completions") or []:
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                continue
            results = [
                each for each in annotation.get("result") or [] if {"start", "labels"} <= {*each.get("value", ())}
            ]
            if len({each.get("to_name") for each in results}) > 1:
                raise DataError(f"{name}, {place}: the spans are in several texts. Export one text for each task.")
            kept = {key: annotation.get(key) for key in ("updated_at", "ground_truth")}
            rows.append((place, {**task["data"], **kept, "spans": [each["value"] for each in results]}))
    except (AttributeError, TypeError, KeyError):
        raise DataError(f"{name}, {place}: not a task as Label Studio exports it. Export the project again.") from None
    return rows


def marks(row: dict[str, Any]) -> set[str]:
    spans = [span for value in row.values() if isinstance(value, list) for span in value if isinstance(span, dict)]
    return {repr([span.get(key) for key in ("start", "end", "labels")]) for span in spans}


def one_for_each_task(rows: Rows, request: TaggedRequest) -> Rows:
    """Rows that aren't Label Studio's come back as they are."""
    if is_task(rows[0][1]):
        tasks = [(place, short_rows(task, place, request.name)) for place, task in rows]
    elif any("annotation_id" in row for _, row in rows):
        by_id: dict[str, tuple[str, Rows]] = {}
        for place, row in rows:
            task = by_id.setdefault(repr(row.get("id", place)), (place, []))
            if row.get("annotation_id") not in (None, "") and not row.get("was_cancelled"):
                task[1].append((place, row))
        tasks = list(by_id.values())
    else:
        return rows
    problems = {
        "not annotated or cancelled, skipped": [place for place, each in tasks if not each],
        "with annotations that differ; the ground truth, or else the latest, is taken": [
            place for place, each in tasks if any(marks(row) != marks(each[0][1]) for _, row in each[1:])
        ],
    }
    for problem, places in problems.items():
        if places:
            request.listener.notice(f"{request.name}: {counted(places, 'task', problem)}.")
    return [max(reversed(each), key=lambda pair: standing(pair[1])) for _, each in tasks if each]


def standing(row: dict[str, Any]) -> tuple[bool, str]:
    return bool(row.get("ground_truth")), str(row.get("updated_at") or "")
