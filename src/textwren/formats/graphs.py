"""Meaning graphs in PENMAN notation, each under comments that give its sentence, as AMR corpora have them."""

import logging
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from textwren.errors import DataError, import_extra

# A variable and its branches, as penman has them. The first branch is ("/", concept).
Tree = tuple[str, list[tuple[str, Any]]]

MOST_DEPTH = 100  # penman reads and writes by recursion
SYMBOL = re.compile(r'[^\s"()/:~#][^\s"()/:~]*')
STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
ROLE = re.compile(r':(?!instance(?:-of)?\Z)[^\s"()/:~]+')
_ALIGNMENT = re.compile(r"~(?:[a-z]\.?)?[0-9,]+\Z")
_FIELD = re.compile(r"[#\s]::(id|snt|tok)(?:\s|\Z)")
_OPENING = re.compile(r"\(\s*[^\s()/]+\s*/[^\t]*")
_FIRST_LINE = re.compile(r"\(\s*[^\s()/]+\s*/\s*+[^\s()]*+\s*+([:#][^\t]*)?")
_END = "\0"

# penman logs the faults that are raised here.
logging.getLogger("penman").addHandler(logging.NullHandler())


class GraphRecord(NamedTuple):
    sentence: str
    graph: str | None  # on one line
    line: int  # where the record's block starts
    comments: list[str]  # with their # and without their line ends


class _Malformed(ValueError):
    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line


def _penman() -> Any:
    return import_extra("penman", "Meaning graphs need the penman library", "seq2seq")


def _checked(tree: Tree, variables: set[str], depth: int = 1) -> Tree:
    variable, branches = tree
    if depth > MOST_DEPTH:
        raise _Malformed(f"it is more than {MOST_DEPTH} levels deep")
    if not branches or branches[0][0] != "/" or branches[0][1] is None:
        raise _Malformed(f"the node ({variable or ''}) has no concept")
    if variable in variables:
        raise _Malformed(f"two nodes have the variable {variable}")
    variables.add(variable)
    checked: list[tuple[str, Any]] = []
    for role, value in branches:
        role = _ALIGNMENT.sub("", role)
        if role != "/" and not ROLE.fullmatch(role):
            raise _Malformed(f"{role!r} can't be a role")
        if value is None:
            raise _Malformed(f"the role {role} has no value")
        if isinstance(value, tuple):
            value = _checked(value, variables, depth + 1)
        elif STRING.fullmatch(value := _ALIGNMENT.sub("", value)):
            value = plain_string(value)
        elif not SYMBOL.fullmatch(value):
            raise _Malformed(f"{value!r} holds an unusual space")
        checked.append((role, value))
    return variable, checked


def plain_string(string: str) -> str:
    """The same string with its inner quotation marks in their other spelling, the only one that Smatch can read."""
    return re.sub(r"\\.", lambda escape: r"\u0022" if escape[0] == r"\"" else escape[0], string)


def parsed(graph: str) -> Tree:
    """One whole graph, without its alignments to words. A ValueError gives the cause if the text is anything else."""
    penman, lines = _penman(), graph.strip().splitlines()
    try:
        # penman stops in silence at whatever follows a graph, so it must be seen to reach a last one.
        trees = [tree.node for tree in penman.iterparse([*lines, f"({_END})"])]
    except penman.DecodeError as error:
        if error.lineno > len(lines):
            raise _Malformed("a bracket is never closed") from None
        raise _Malformed(f"{error.text[error.offset :][:30]!r} is out of place", error.lineno) from None
    except RecursionError:
        raise _Malformed(f"it is more than {MOST_DEPTH} levels deep") from None
    if not trees or trees[0][0] == _END:
        raise _Malformed("it doesn't start with a bracket")
    if trees[1:] != [(_END, [])]:
        raise _Malformed("something follows the bracket that closes it")
    return _checked(trees[0], set())


def one_line(tree: Tree) -> str:
    return _penman().format(tree, indent=None)


def is_graph(text: str) -> bool:
    if not _OPENING.match(text.lstrip()):  # so that plain text needs no extra
        return False
    try:
        parsed(text)
    except _Malformed:
        return False
    return True


def _unclosed(line: str) -> int:
    bare = re.sub(rf"{STRING.pattern}?|(?<!\S)#.*", "", line)
    return bare.count("(") - bare.count(")")


def looks_like_penman(head: list[str]) -> bool:
    """Whether AMR's comments come first, or else a graph that runs over several lines."""
    for line in filter(None, map(str.strip, head)):
        if not line.startswith("#"):
            return bool(_FIRST_LINE.fullmatch(line)) and _unclosed(line) > 0
        if _FIELD.search(line):
            return True
    return False


def _field(comments: list[str], key: str) -> str | None:
    """It runs to the end of its line, since a sentence may hold :: itself."""
    found = (re.search(rf"[#\s]::{key}(\s.*|\Z)", comment) for comment in comments)
    return next((each[1].strip() for each in found if each), None)


def _blocks(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    """Numbered lines. A blank line inside a graph ends nothing, and records need none between them."""
    block: list[tuple[int, str]] = []
    keys: set[str] = set()
    depth, has_graph = 0, False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        field = _FIELD.search(line) if line.startswith("#") else None
        if block and ((not line and depth <= 0) or (field and (has_graph or field[1] in keys))):
            yield block
            block, keys, depth, has_graph = [], set(), 0, False
        if line:
            block.append((number, line))
        if field:
            keys.add(field[1])
        elif line and not line.startswith("#"):
            depth, has_graph = depth + _unclosed(line), True
    if block:
        yield block


def read_graphs(lines: Iterable[str], name: str) -> Iterator[GraphRecord]:
    for block in _blocks(lines):
        start, comments = block[0][0], [line for _, line in block if line.startswith("#")]
        body = [(number, " ".join(line.splitlines())) for number, line in block if not line.startswith("#")]
        sentence, graph = _field(comments, "snt"), None
        if not sentence and (tokens := _field(comments, "tok")) is not None:
            sentence = tokens
        if body:
            try:
                graph = one_line(parsed("\n".join(line for _, line in body)))
            except _Malformed as error:
                where = f"{name}, line {body[error.line - 1][0]}"
                raise DataError(f"{where}: the graph isn't valid PENMAN: {error}. Mend or remove it.") from None
            if sentence is None:
                raise DataError(
                    f"{name}, line {body[0][0]}: the graph has no sentence. Put '# ::snt The sentence' right above it."
                )
        if sentence is not None:
            yield GraphRecord(sentence, graph, start, comments)


def graph_block(comments: list[str], sentence: str, graph: str) -> str:
    added = [f"# ::snt {sentence}"] if _field(comments, "snt") is None else []
    # A line break would turn the rest of a comment into a graph.
    lines = [" ".join(comment.splitlines()) for comment in [*comments, *added]]
    return "\n".join([*lines, _penman().format(parsed(graph), indent=6), "", ""])
