"""A meaning graph as a short line of tokens for a decoder to write, and any such line as a well-formed graph.

    (w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b :polarity -))
    want _01 _ARG0 boy _ARG1 go _02 ( _ARG0 boy _polarity -

Each run of word characters or of symbols costs a decoding step, so roles and hyphenated concepts are single runs. A
sense stands apart, so that its word can be copied from the sentence. Brackets hold a node's branches, but not the
top's, and the end of the line closes them all.

There are no variables. A node is written out where it is first mentioned, and its concept alone then points back to it.
Each ^ after the concept goes one node of that concept further back. Stars mark a new node that would otherwise be taken
for a pointer or for a branch that the decoder has repeated.

Numbers, signs and moods are constants, and a word with a capital is a string. Other strings keep their quotation marks,
with ~ for a space. Whatever would be misread is spelled out: /concept, ~constant, :role.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from urllib.parse import quote, unquote

from textwren.formats.graphs import MOST_DEPTH, ROLE, STRING, SYMBOL, Tree, one_line, parsed, plain_string

EMPTY_CONCEPT = "amr-empty"
_WORDS = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_CONSTANT = re.compile(r"[-+]|[-+]?[0-9]+(?:\.[0-9]+)?|imperative|expressive|interrogative")
_SENSE = re.compile(r"_[0-9]+")


@dataclass(eq=False)
class _Node:
    concept: str
    parent: "_Node | None" = None
    arrival: tuple[str, str, int] | None = None  # the role, concept and stars that it was written with
    depth: int = 1
    children: dict[tuple[str, str, int], "_Node"] = field(default_factory=dict)
    branches: list[tuple[str, "_Node | str"]] = field(default_factory=list)

    def add(self, role: str, concept: str, stars: int) -> "_Node":
        child = self.children[role, concept, stars] = _Node(concept, self, (role, concept, stars), self.depth + 1)
        return child

    def repeated(self, role: str, concept: str, stars: int) -> "_Node | None":
        """The node that this branch would repeat, beside it or above it, as a decoder does when caught in a loop."""
        node, arrival = self, (role, concept, stars)
        while node.parent:
            if node.arrival == arrival and node.parent.concept == self.concept:
                return self.children.get(arrival, node)
            node = node.parent
        return self.children.get(arrival)


def _escaped(value: str) -> str:
    if not value.startswith('"'):
        return value
    return re.sub(r"[\s~%]", lambda odd: {" ": "~", "~": "%7E"}.get(odd[0]) or quote(odd[0]), value)


def _unescaped(token: str) -> str:
    """A valid symbol or string, or nothing."""
    if token.startswith('"'):
        string = " ".join(unquote(token.replace("~", " ")).splitlines())
        if STRING.fullmatch(string):
            return plain_string(string)
        inner = re.sub(r'["\\]', "", string)
        return f'"{inner}"' if inner else ""
    return "".join(SYMBOL.findall(token))


def _meaning(token: str) -> tuple[str, str]:
    """A token's kind, and its spelling in PENMAN."""
    if token in ("(", ")") or not token.strip("*") or not token.strip("^"):
        return token[0], token
    if _SENSE.fullmatch(token):
        return "sense", "-" + token[1:]
    if token[0] in "_:":
        role = token if token[0] == ":" else ":" + token[1:].replace("_", "-")
        return "role" if ROLE.fullmatch(role) else "junk", role
    if _CONSTANT.fullmatch(token):
        return "constant", token
    if token[0].isupper() and re.fullmatch(r"\w+", token):
        return "constant", f'"{token}"'
    kind = "constant" if token[0] in '"~' else "concept"
    value = _unescaped(token[1:] if token[0] in "/~" else token if token[0] == '"' else token.replace("_", "-"))
    return kind if value else "junk", value


def _spelled(kind: str, value: str, *spellings: str) -> str:
    """The first spelling that is read back as the value."""
    return next(each for each in spellings if each.split() == [each] and _meaning(each) == (kind, value))


def _concept_tokens(concept: str) -> list[str]:
    word, _, sense = concept.rpartition("-")
    senses = [f"_{sense}"] if word and _SENSE.fullmatch(f"_{sense}") else []
    word = word if senses else concept
    plain = word.replace("-", "_") if _WORDS.fullmatch(word) else word
    return [_spelled("concept", word, plain, "/" + _escaped(word)), *senses]


def _definitions(tree: Tree) -> Iterator[Tree]:
    yield tree
    for _, value in tree[1]:
        if isinstance(value, tuple):
            yield from _definitions(value)


def linearised(graph: str) -> str:
    """Raises a ValueError with the cause if the text is no graph."""
    top = parsed(graph)
    defined = dict(_definitions(top))
    top_concept = top[1][0][1]
    tokens, mentions, places = _concept_tokens(top_concept), Counter([top_concept]), {top[0]: 1}

    def write_branches(variable: str, node: _Node) -> None:
        if node.depth > MOST_DEPTH:
            raise ValueError(f"it is more than {MOST_DEPTH} levels deep")
        for role, value in defined[variable][1:]:
            tokens.append(_spelled("role", role, "_" + role[1:].replace("-", "_"), role))
            target = value[0] if isinstance(value, tuple) else value
            if target not in defined:
                tokens.append(_spelled("constant", value, value.strip('"'), _escaped(value), "~" + value))
                continue
            concept, is_leaf = defined[target][0][1], len(defined[target]) == 1
            tokens.extend(_concept_tokens(concept))
            if target in places:
                tokens.append("^" * (mentions[concept] - places[target]))
                continue
            fewest = int(is_leaf and concept in mentions)
            stars = next(stars for stars in count(fewest) if not node.repeated(role, concept, stars))
            mentions[concept] += 1
            places[target] = mentions[concept]
            tokens.extend(["*" * stars, "" if is_leaf else "("])
            write_branches(target, node.add(role, concept, stars))
            tokens.append("" if is_leaf else ")")

    write_branches(top[0], _Node(top_concept))
    tokens = list(filter(None, tokens))
    while tokens[-1] == ")":
        tokens.pop()
    return " ".join(tokens)


@dataclass
class _Step:
    """A value with all that is written around it, or a bracket that belongs to no value."""

    kind: str
    value: str
    role: str | None
    stars: int = 0
    back: int = 0
    has_sense: bool = False
    opens: bool = False


def _steps(line: str) -> list[_Step]:
    steps: list[_Step] = []
    role = None
    for kind, value in map(_meaning, line.split()):
        last = steps[-1] if steps and steps[-1].kind == "concept" and not steps[-1].opens and not role else None
        if kind == "role":
            role = value
        elif kind == "(" and last:
            last.opens = True
        elif kind in ("concept", "constant", "(", ")"):
            steps.append(_Step(kind, value, role))
            role = role if kind == "(" else None
        elif kind == "sense" and last and not last.has_sense and not last.value.startswith('"'):
            last.value, last.has_sense = last.value + value, True
        elif kind == "*" and last:
            last.stars = len(value)
        elif kind == "^" and last:
            last.back = len(value)
    return steps


def _top(steps: list[_Step]) -> _Node:
    """What can't be placed is passed over, and branches that have lost their node go to the one above."""
    first = next((step for step in steps if step.kind == "concept" and not step.role), None)
    first = first or next((step for step in steps if step.kind == "concept"), None)
    top = _Node(first.value if first else EMPTY_CONCEPT)
    path, by_concept = [top], defaultdict(list, {top.concept: [top]})
    triples: set[tuple[Any, str, Any]] = set()

    def link(node: _Node, role: str, target: _Node | str) -> None:
        triple = (target, role[:-3], node) if role.endswith("-of") else (node, role, target)
        if triple not in triples:
            triples.add(triple)
            node.branches.append((role, target))

    for step in steps:
        node = reached = path[-1]
        if step.kind == ")" and len(path) > 1:
            path.pop()
        elif step.kind == "constant" and step.role:
            link(node, step.role, step.value)
        elif step.kind == "concept" and step.role and step is not first:
            earlier = by_concept[step.value]
            if earlier and not step.opens and not step.stars:
                link(node, step.role, earlier[max(len(earlier) - 1 - step.back, 0)])
            elif repeated := node.repeated(step.role, step.value, step.stars):
                reached = repeated
            elif node.depth < MOST_DEPTH:
                reached = node.add(step.role, step.value, step.stars)
                earlier.append(reached)
                link(node, step.role, reached)
        if step.opens or step.kind == "(":
            path.append(reached)
    return top


def restored(line: str) -> str:
    """One connected graph in PENMAN, on one line, whatever the text."""
    steps = _steps(line)
    constants = {step.value for step in steps if step.kind == "constant"}
    variables: dict[_Node, str] = {}
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))

    def variable(node: _Node) -> str:
        if node not in variables:
            letter = node.concept[0] if "a" <= node.concept[0] <= "z" else "x"
            names = (f"{letter}{number}" if number > 1 else letter for number in numbers[letter])
            variables[node] = next(name for name in names if name not in constants)
        return variables[node]

    def tree(node: _Node) -> Tree:
        name, branches = variable(node), list[tuple[str, Any]]([("/", node.concept)])
        for role, target in node.branches:
            if isinstance(target, str):
                branches.append((role, target))
            elif target.parent is node and target not in written:
                written.add(target)
                branches.append((role, tree(target)))
            else:
                branches.append((role, variable(target)))
        return name, branches

    written: set[_Node] = set()
    return one_line(tree(_top(steps)))
