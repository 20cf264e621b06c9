"""The manual: its examples run, its links lead somewhere, and its reference is the code's.

A page's `console`, `sh` and `python` blocks run in order, in a folder that has a copy of examples/. Lines under a
command, and comments of the form `# prints: ...`, must be in the output, where `...` stands for anything. A block after
`<!-- not run: WHY -->` is only parsed.
"""

import io
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import groupby, pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from textwren.cli.arguments import build_parser
from textwren.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GENERATOR = ROOT / "scripts" / "make_reference.py"
NOT_RUN = re.compile(r"<!--\s*not run:\s*\w", re.IGNORECASE)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def blocks(page):
    """Each example's language, first line, text, and whether it is to be run."""
    return [
        (token.info, token.map[0] + 2, token.content, not NOT_RUN.match(before.content))
        for before, token in pairwise(tokens(page))
        if token.type == "fence" and token.info in ("console", "sh", "python")
    ]


def commands(language, text):
    """Each command, with the lines of output that are shown for it."""
    found = []
    for line in filter(None, text.replace("\\\n", " ").splitlines()):
        if language == "sh" or line.startswith("$ "):
            found.append((line.removeprefix("$ "), []))
        else:
            found[-1][1].append(line)
    return found


def programs(command):
    """The words of each program in a command line, as pipes and redirections divide it."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    return [list(run) for is_sign, run in groupby(words, lambda word: word in tuple("|&;<>")) if not is_sign]


def run_command(command, capsys):
    first, *others = programs(command)
    if first[0] == "textwren" and not others:  # a new process would have to import PyTorch again
        return main(first[1:]), *capsys.readouterr()
    settings = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, capture_output=True, text=True, env=settings, stdin=subprocess.DEVNULL)
    return done.returncode, done.stdout, done.stderr


def check_output(shown, output, place):
    for line in shown:
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        assert re.search(pattern, " ".join(output.split())), f"{place} shows {line!r}, but printed:\n{output}"


def run_page(page, capsys):
    names = {"__name__": "__main__"}
    for language, line, text, runs in blocks(page):
        place = f"{page.name}, line {line}"
        if language == "python":
            code = compile("\n" * (line - 1) + text, str(page), "exec")
            if runs:
                exec(code, names)
                check_output(re.findall(r"# prints: (.*)", text), capsys.readouterr().out, place)
            continue
        for command, shown in commands(language, text):
            for words in programs(command):
                if words[0] == "textwren":
                    try:
                        build_parser().parse_args(words[1:])
                    except SystemExit as stop:  # also after --help
                        assert not stop.code, f"{place}: `{command}` is refused: {capsys.readouterr().err}"
            if runs:
                status, output, errors = run_command(command, capsys)
                assert status == 0, f"{place}: `{command}` failed:\n{errors}"
                check_output(shown, errors + output, place)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):  # so that what --threads sets is undone
        monkeypatch.setenv(name, "1")
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_run(page, folder, capsys):
    run_page(page, capsys)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```console\n$ textwren info missing.wren\n```", "line 4: `textwren info missing.wren` failed"),
        ("<!-- not run: it never ends -->\n```console\n$ textwren serve a.wren --prot 1 &\n```", "is refused"),
        ("```console\n$ echo one | cat\ntwo\n```", "shows 'two'"),
        ("```python\nprint(1 + 1)  # prints: 3\n```", "shows '3'"),
    ],
)
def test_a_wrong_example_is_caught(text, complaint, folder, capsys):
    (folder / "page.md").write_text(f"# Page\n\n{text}\n")
    with pytest.raises(AssertionError, match=complaint):
        run_page(folder / "page.md", capsys)


def anchors(page):
    """As GitHub makes them from the headings."""
    found = []
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            found.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{count}" if (count := found[:at].count(name)) else name for at, name in enumerate(found)}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "examples/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    wanted = {}
    for link in inline(page, "link_open", "image"):
        path, _, anchor = (link.attrGet("href") or link.attrGet("src")).partition("#")
        if ":" not in path:
            wanted.setdefault(path or page.name, set()).update([anchor] if anchor else [])
    assert not [path for path in wanted if not (page.parent / path).exists()]
    assert not [f"{path}#{name}" for path, own in wanted.items() if own for name in own - anchors(page.parent / path)]


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.attrGet("href").partition("#")[0] for link in inline(PAGES[0], "link_open")}
    assert set(PAGES[1:]) <= linked


@pytest.mark.parametrize("name", ["architecture.md", "methods.md"])
def test_the_modules_named_exist(name):
    spans = [span.content for span in inline(ROOT / "docs" / name, "code_inline")]
    paths = [span for span in spans if re.fullmatch(r"[\w/]+(\.py|\.js|/)", span)]
    assert paths
    assert not [path for path in paths if not any((base / path).exists() for base in (ROOT, ROOT / "src/textwren"))]


@pytest.mark.parametrize("columns", ["20", "200"])
def test_the_reference_is_up_to_date(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    if runpy.run_path(GENERATOR)["reference"]() != (ROOT / "docs/reference.md").read_text(encoding="utf-8"):
        pytest.fail("docs/reference.md is stale. Run: python scripts/make_reference.py")
