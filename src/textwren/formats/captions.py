"""Image captions in COCO's JSON: a list of images, and a list of annotations that point to them."""

import json
import os
import re
from itertools import chain
from typing import Any

from textwren.errors import DataError
from textwren.formats.streams import StrPath, display_name, line_blocks, open_bytes

_HEAD_BYTES = 1 << 16
_OPENING = re.compile(rb'\s*\{\s*"(info|licenses|images|annotations|categories)"\s*:\s*[\[{]')
_NEXT_RECORD = re.compile(rb"\}\s*[\r\n]\{")
_LAYOUT = (
    'COCO captions look like {"images": [{"id": 1, "file_name": "a.jpg"}], '
    '"annotations": [{"image_id": 1, "caption": "A cat."}]}.'
)


def looks_like_coco(path: StrPath) -> bool:
    """Never for standard input or a pipe, whose first bytes can be read only once."""
    if path == "-" or not os.path.isfile(path):
        return False
    with open_bytes(path) as stream:
        # Without zeros and a byte-order mark, the opening is the same in every usual encoding.
        head = stream.read(_HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return bool(_OPENING.match(head)) and not _NEXT_RECORD.search(head)


def _entries(whole: dict[str, Any], part: str, id_key: str, text_key: str, name: str) -> list[tuple[str, str]]:
    entries, pairs = whole.get(part, []), []
    if not isinstance(entries, list):
        raise DataError(f'{name}: "{part}" isn\'t a list. {_LAYOUT}')
    for number, entry in enumerate(entries, 1):
        for key, kind in ((id_key, int | str), (text_key, str)):
            if not isinstance(entry, dict) or not isinstance(entry.get(key), kind):
                raise DataError(f'{name}: entry {number} of "{part}" has no usable "{key}". {_LAYOUT}')
        pairs.append((str(entry[id_key]), entry[text_key]))
    return pairs


def read_coco(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """File names and captions, in the order of the images. An image with no caption comes once, with an empty one."""
    name = display_name(path)
    with open_bytes(path) as stream:
        text = "".join(chain.from_iterable(line_blocks(stream, name, encoding)))
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        raise DataError(
            f"{name}, line {error.lineno}: this isn't valid JSON ({error.msg}). Mend the file, or copy it again."
        ) from None
    except (RecursionError, ValueError):
        raise DataError(f"{name} is nested too deeply or holds too long a number. {_LAYOUT}") from None
    if not isinstance(whole, dict) or not whole.get("images"):
        raise DataError(f"{name} lists no images. {_LAYOUT}")
    files: dict[str, str] = {}
    for image, file in _entries(whole, "images", "id", "file_name", name):
        if files.setdefault(image, file) != file:
            raise DataError(f"{name}: {files[image]} and {file} both have the id {image}. Give each image its own.")
    captions: dict[str, list[str]] = {image: [] for image in files}
    for number, (image, caption) in enumerate(_entries(whole, "annotations", "image_id", "caption", name), 1):
        if image not in files:
            raise DataError(
                f'{name}: entry {number} of "annotations" is for the image {image}, which "images" lacks. '
                "Add the image or remove the caption."
            )
        captions[image].append(caption.strip())
    return [(file, caption) for image, file in files.items() for caption in captions[image] or [""]]
