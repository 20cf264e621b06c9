"""Reading, writing and scoring trees."""

import gzip
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from udtools import udeval

import textwren
from textwren import ConstituencyTree, DataError, DependencyTree, read_treebank, write_trees
from textwren.training.parsing import Inventory
from textwren.training.tree_scores import tree_scores

PENN = """\
( (S
    (NP-SBJ-1 (DT The) (NN cat))
    (VP (VBD tried)
      (S (NP-SBJ (-NONE- *-1))
        (VP (TO to) (VP (VB give) (PRT (RP up))))))
    (PRN=2 (-LRB- -LRB-) (NP (CD 1\xa0/2)) (-RRB- -RRB-))
    (. .)) )

(ROOT (NP (NN Yes)))
"""
CLEANED = (
    "( (S (NP (DT The) (NN cat)) (VP (VBD tried) (S (VP (TO to) (VP (VB give) (PRT (RP up)))))) "
    "(PRN (-LRB- -LRB-) (NP (CD 1\xa0/2)) (-RRB- -RRB-)) (. .)))"
)


@pytest.fixture
def read(tmp_path):
    def reading(content, name="data.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_treebank(tmp_path / name)

    return reading


def conllu(*sentences):
    return "".join(
        "".join(f"{at}\tw\t_\tX\t_\t_\t{head}\tdep\t_\t_\n" for at, head in enumerate(heads, 1)) + "\n"
        for heads in sentences
    )


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: gzip.compress(text.encode()),
     lambda text: text.replace("\n", ""), lambda text: "*x* Copyright (c) *x*\n\n" + text.replace("    ", "\t")],
)  # fmt: skip
def test_function_tags_and_traces_are_taken_off(read, saved):
    assert list(map(str, read(saved(PENN)))) == [CLEANED, "(ROOT (NP (NN Yes)))"]


def _nodes(children):
    label = st.sampled_from(["S", "NP", "VP"])
    return st.builds(lambda name, own: f"({name} {' '.join(own)})", label, st.lists(children, min_size=1, max_size=5))


@given(
    st.lists(_nodes(st.recursive(st.sampled_from(["(N a)", "(V b)"]), _nodes, max_leaves=8)), min_size=1, max_size=3)
)
def test_unary_chains_and_wide_nodes_survive_the_way_through_numbers(brackets):
    trees = textwren.tasks.treebank.as_treebank(brackets, None, None).trees
    inventory, numbers = Inventory.learn(trees)
    assert list(map(str, inventory.trees([tree.words for tree in trees], numbers))) == brackets


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("(S (N a))\n(S (NP (N a)\n(S (N a))\n", "line 2: the tree that starts here lacks a closing"),
        ("(S (N a))\n\n(S (N a)\n\n(S (N a)))\n", "line 3: the tree that starts here lacks a closing"),
        ("(TOP (N a)\n(TOP (N a)))\n", "line 1: the tree that starts here lacks a closing"),
        ("(S (N a))\n(S (N a)))\n", "line 2: there is a closing bracket too many"),
        ("(S (NP the cat))", "line 1: the word 'cat' needs a bracket"),
        ("(S (N a) ())", "line 1: a bracket has no word"),
        (conllu([0], [2, 1, 0]), "line 3: word 1 is in a cycle"),
        (conllu([2, 1]), "line 1: word 1 is in a cycle"),
        (conllu([0, 0], [0], [1]), r"line 1: it has 2 roots \(words 1, 2\); line 6: word 1 is in a cycle"),
        (conllu([0, 7]), "the head of word 2 is 7"),
        (conllu([0, "_"]), "the head of word 2 is '_'"),
        ("Some prose.\n", "neither CoNLL-U"),
        ("\n", "is empty"),
    ],
)
def test_malformed_trees_are_named_by_line(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_very_deep_tree_is_read_and_drawn(read):
    tree = read("(S " * 3000 + "(N a)" + ")" * 3000)[0]
    assert len(tree.constituents) == 3000
    assert textwren.tree_svg(tree).count(">S<") == textwren.tree_text(tree).count("S") == 3000


def test_attachment_scores_are_the_official_ones(tmp_path):
    chance = random.Random(0)

    def tree(size):
        order, heads = chance.sample(range(size), size), [0] * size
        for at in range(1, size):
            heads[order[at]] = chance.choice(order[:at]) + 1
        labels = chance.choices(["punct", "nmod", "nmod:poss"], k=size)
        return DependencyTree([f"w{at}" for at in range(size)], heads, labels, tags=chance.choices("XY", k=size))

    sides = {name: [tree(size % 6 + 1) for size in range(60)] for name in ("gold", "said")}
    for name, trees in sides.items():
        write_trees(tmp_path / f"{name}.conllu", trees)
    official = udeval.evaluate(*(udeval.load_conllu_file(str(tmp_path / f"{name}.conllu"), {}) for name in sides))
    ours = tree_scores(*sides.values())
    assert 0 < ours["las"] < ours["uas"] < 1
    assert [ours[name] for name in ("uas", "las", "tag_accuracy")] == [
        official[name].f1 for name in ("UAS", "LAS", "UPOS")
    ]


def test_brackets_are_scored_as_evalb_does(read):
    gold, said = read(
        "(TOP (S (NP (NP (N a))) (VP (V b) (PRT (R c))) (X (, ,)) (. .)))"
        "(ROOT (S (NP (N a)) (VP (V b) (ADVP (R c) (N ,)) (. .)) ))"
    )
    scores = tree_scores([gold], [said])  # S, NP, VP and ADVP match, and the second NP is missed
    assert (scores["precision"], scores["recall"], scores["exact_match"]) == (1, 4 / 5, 0)


def test_words_that_hold_brackets_or_spaces_stay_one_word(tmp_path):
    write_trees(tmp_path / "out.ptb", ConstituencyTree([":)", "12 500"], [(0, 2, "S")]))
    assert read_treebank(tmp_path / "out.ptb")[0].words == [":-RRB-", "12\xa0500"]


def test_a_tagger_reads_the_tags_of_brackets(tmp_path):
    (tmp_path / "a.mrg").write_text(PENN)
    assert textwren.read_tagged(tmp_path / "a.mrg").records[0].tags[0][:3] == ["DT", "NN", "VBD"]
