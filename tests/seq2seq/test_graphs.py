import gzip
import io
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textwren.errors import DataError
from textwren.formats.graphs import graph_block, is_graph, looks_like_penman, read_graphs
from textwren.text.linear_graphs import linearised, restored
from textwren.training.graph_scores import smatch_counts, triple_scores

penman, amr = pytest.importorskip("penman"), pytest.importorskip("amr")

WANT = "(w / want-01 :ARG0 (b / boy) :ARG1 (g / go-02 :ARG0 b :polarity -))"
FILE = """# A header

# ::id 1 ::snt-type body
# ::snt Use std::map (twice
(u / use-01~e.0

   :ARG1~e.1 (m / map :wiki "a (b"))
# ::tok No blank line
(n / no)

# ::id 3
# ::snt To predict
# ::id 4
# ::snt Another"""


def shape(graph):
    """Its triples by penman, with variables numbered as a walk along the written branches meets them."""
    tree, numbers = penman.parse(graph), {}
    branches = dict(tree.nodes())

    def walk(variable):
        if variable in branches and variable not in numbers:
            numbers[variable] = len(numbers)
            for _, value in branches[variable][1:]:
                walk(value[0] if isinstance(value, tuple) else value)

    walk(tree.node[0])
    triples = penman.interpret(tree).triples
    return {(numbers[a], role, b if role == ":instance" else numbers.get(b, b)) for a, role, b in triples}


def read(text):
    return list(read_graphs(io.StringIO(text, newline=""), "a.amr"))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_reading(end):
    records = read(FILE.replace("\n", end))
    assert [record[:3] for record in records] == [
        ("Use std::map (twice", '(u / use-01 :ARG1 (m / map :wiki "a (b"))', 3),
        ("No blank line", "(n / no)", 8),
        ("To predict", None, 11),
        ("Another", None, 13),
    ]
    assert records[3].comments == ["# ::id 4", "# ::snt Another"]


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(a / b\n:mod (c / d)\n\n# ::snt y\n(e / f)", "line 2.*never closed"),
        ("(a / b\n:mod c d)", "line 3.*out of place"),
        ("(a / b))", "line 2.*follows"),
        ("(a / b) (c / d)", "line 2.*follows"),
        ("(a / b :mod)", "line 2.*no value"),
        ("(a / b :mod (c))", "line 2.*no concept"),
        ("(a / b :mod (a / c))", "line 2.*two nodes"),
        ("words", "line 2.*start with"),
        ("(a / b)\n\n(c / d)", "line 4.*no sentence"),
        pytest.param("(a / b :c " * 3000, "line 2.*deep", id="deep"),
    ],
)
def test_faults_name_their_line(graph, message):
    with pytest.raises(DataError, match=rf"a\.amr, {message}"):
        read(f"# ::snt x\n{graph}\n")
    assert not is_graph(graph)
    with pytest.raises(ValueError):
        linearised(graph)


def test_written_blocks_are_read_by_penman():
    text = graph_block(["# ::id 1"], "two\nlines", WANT) + graph_block(["# ::snt kept"], "other", "(a / b)")
    graphs = penman.loads(text)
    assert [graph.metadata for graph in graphs] == [{"id": "1", "snt": "two lines"}, {"snt": "kept"}]
    assert graphs[0] == penman.decode(WANT) and "\n      :ARG0" in text and text.endswith(")\n\n")


def test_detection():
    assert looks_like_penman(FILE.splitlines(keepends=True)) and looks_like_penman(["(a / b\n", " :mod 1)\n"])
    assert not any(map(looks_like_penman, [[], ["# title\n", "text\n"], [f"text\t{WANT}\n"], ["(and / or) so\n"]]))


@pytest.mark.parametrize(
    ("graph", "line"),
    [
        (WANT, "want _01 _ARG0 boy _ARG1 go _02 ( _ARG0 boy _polarity -"),
        ("(a / and :op1 (c / cat) :op2 (d / cat) :op3 c)", "and _op1 cat _op2 cat * _op3 cat ^"),
        ("(a / at-all :ARG0-of b :mod (b / be :quant 2))", "at_all _ARG0_of be ( _quant 2 ) _mod be"),
        ('(n / name :op1 "Rio" :op2 "de la (X)" :op3 n2)', 'name _op1 Rio _op2 "de~la~(X)" _op3 ~n2'),
    ],
)
def test_the_linear_form(graph, line):
    assert linearised(graph) == line
    assert shape(restored(line)) == shape(graph)


@st.composite
def graphs(draw):
    concepts = st.sampled_from(["a", "a", "a", "a-01", "a-01-02", "b-c", "b_c", "_01", "7", "-", "X", "*", '"a b"'])
    roles = st.sampled_from([":mod", ":mod", ":ARG0-of", ":a_b", ":1"])
    constants = st.sampled_from(["-", "1.5", "a", "X", "_x", "^", '"X"', '""', '"7"', '" a  ~%41\t) :b"', '"\\\\"'])
    nodes = [(f"v{number}", [("/", draw(concepts))]) for number in range(draw(st.integers(1, 8)))]
    for number, node in enumerate(nodes[1:], 1):
        draw(st.sampled_from(nodes[:number]))[1].append((draw(roles), node))
    for number in range(draw(st.integers(0, 4))):
        value = draw(constants | st.sampled_from([variable for variable, _ in nodes]))
        draw(st.sampled_from(nodes))[1].insert(1, (f":op{number}", value))
    return penman.format(nodes[0])


@settings(max_examples=200)
@given(graphs())
def test_nothing_is_lost(graph):
    assert shape(restored(linearised(graph))) == shape(graph)


def test_nothing_is_lost_from_the_little_prince():
    path = Path(os.environ.get("TEXTWREN_DATA", ""), "amr-little-prince/amr-bank-struct-v3.0.txt.gz")
    if not path.exists():
        pytest.skip("needs TEXTWREN_DATA to name a folder with amr-little-prince in it")
    records = read(gzip.decompress(path.read_bytes()).decode())
    assert len(records) == 1562
    assert [each.line for each in records if shape(restored(linearised(each.graph))) != shape(each.graph)] == []


def check_well_formed(line):
    graph = restored(line)
    decoded = penman.decode(graph)
    penman.encode(decoded)  # which refuses a graph that isn't connected
    assert is_graph(graph) and graph.splitlines() == [graph]
    assert len(set(decoded.triples)) == len(decoded.triples)
    assert len(amr.AMR.parse_AMR_line(graph).nodes) == len(decoded.variables()) == len(decoded.instances())


PIECES = ["(", ")", "a", "b", "_mod", "_mod_of", "_01", "*", "^^", "-", "X", "~a", "_instance", "_", ":", '"a\\"b"']


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.text('a_:/~"\\#%0A()\u2028', max_size=5) | st.text(max_size=3), max_size=40)
)
def test_any_line_gives_a_graph(tokens):
    check_well_formed(" ".join(tokens))
    check_well_formed(" _mod ".join(tokens))


def test_very_deep_lines():
    check_well_formed("a " + " ".join(f"_mod c{number} (" for number in range(3000)))
    check_well_formed("( " * 3000)


@pytest.mark.parametrize(
    ("line", "graph"),
    [
        ("", "(a / amr-empty)"),
        ("go _ARG0 _ARG1 boy ^ ) ) _time", "(g / go :ARG1 (b / boy))"),
        ("go" + " _mod big ( _degree very ) _polarity -" * 9, "(g / go :mod (b / big :degree (v / very)) :polarity -)"),
        ("go" + " _mod big *" * 9, "(g / go :mod (b / big))"),
        ("go" + " _mod big ( _ARG0 cat (" * 9, "(g / go :mod (b / big :ARG0 (c / cat :mod (b2 / big))))"),
        ("go _ARG0 boy ( _ARG0_of go", "(g / go :ARG0 (b / boy))"),
    ],
)
def test_repairs(line, graph):
    assert restored(line) == graph


def test_smatch_counts_triples():
    said = ["(x / want-01\n\t:ARG0 (y / girl))", "no graph", '(a / b :c "\\"")']
    gold = [WANT, WANT, '(z / b :c "\\"")']
    assert smatch_counts(said, gold).tolist() == [[3, 4, 8], [0, 0, 8], [3, 3, 3]]
    assert triple_scores(smatch_counts(said, gold)) == {
        "smatch": 12 / 26,
        "smatch_precision": 6 / 7,
        "smatch_recall": 6 / 19,
    }
    assert triple_scores(smatch_counts([], []))["smatch"] == 0
    with pytest.raises(DataError, match="Reference 1"):
        smatch_counts([WANT], ["no graph"])


def test_smatch_is_repeatable_and_leaves_random_alone():
    chance = random.Random(0)
    steps = ["_ARG0 a * (", "_ARG1 a (", "_ARG0 b (", "_ARG1 b *", ")"]
    lines = [restored("a " + " ".join(chance.choices(steps, k=22))) for _ in range(16)]
    state = random.getstate()
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda _: smatch_counts(lines[:8], lines[8:]).tolist(), range(3)))
    assert runs[0] == runs[1] == runs[2] == smatch_counts(lines[7::-1], lines[:7:-1]).tolist()[::-1]
    assert random.getstate() == state
