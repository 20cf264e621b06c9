"""What every tagger promises, from Python."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import textwren
from textwren import DataError, OptionError, Tagger

SMALL = {"dimensions": 32, "epochs": 25}
MODELS = [
    {"model": "linear"},
    {"model": "linear", "head": "softmax"},
    {"model": "gazetteer"},
    {"model": "cnn", **SMALL},
    {"model": "cnn", "features": False, "head": "softmax", "char_cnn": True, **SMALL},
    {"model": "lstm", "features": False, "width": 16, **SMALL},
    {"model": "window", **SMALL},
    {"model": "window", "hidden": 0, "window": 1, **SMALL},
]


@pytest.fixture(scope="module", params=MODELS, ids=lambda options: "-".join(map(str, options.values())))
def model(request, travels):
    return Tagger(threads=1, **request.param).fit(*travels(), dev=travels(20, 1))


@pytest.fixture(scope="module")
def linear(travels):
    return Tagger(model="linear").fit(*travels())


def test_overfits_a_toy_set(model, travels):
    assert model.evaluate(*travels())["f1"] > 0.97


def test_reloads_pickles_and_repeats(model, travels, tmp_path):
    model.save(tmp_path / "m.wren")
    again = Tagger(**model.get_params()).fit(*travels(), dev=travels(20, 1))
    for copy in (textwren.load(tmp_path / "m.wren"), pickle.loads(pickle.dumps(model)), again):
        assert copy.spans(travels(9, 2)[0]) == model.spans(travels(9, 2)[0])
        assert copy.info() == model.info()


def test_batched_single_and_threaded_agree(model, travels):
    sentences = travels(12, 3)[0]
    with ThreadPoolExecutor(4) as pool:
        singles = [each[0] for each in pool.map(lambda words: model.spans([words]), sentences)]
    for single, batched in zip(singles, model.spans(sentences), strict=True):
        assert [span[:4] for span in single] == [span[:4] for span in batched]
        assert [span.probability for span in single] == pytest.approx([span.probability for span in batched], abs=1e-4)


def test_raw_text_gives_offsets_into_the_original(model):
    text = "😀 Nothing happened.\r\n\r\nWe met Grace\nHopper today.  It rains in New\u00a0York, said Ada."
    found = model.spans(text)
    assert [(span.text, span.label) for span in found if span.start > 2] == [
        ("Grace\nHopper", "PER"), ("New\u00a0York", "LOC"), ("Ada", "PER"),
    ]  # fmt: skip
    assert all(text[span.start : span.end] == span.text and 0 < span.probability <= 1 for span in found)
    assert model.predict([text]) == [found]


def test_odd_inputs_give_one_well_formed_result_each(model):
    assert model.predict([]) == model.spans([]) == []
    odd = ["", None, [], ["", " ", "a b"], float("nan"), "\ud83d", "a" * 300_000, ["Ada"], ("Oslo",), " \n"]
    assert len(model.spans(odd)) == len(model.results(odd)) == len(model.tagged_sentences(odd)) == len(odd)
    assert model.predict([[], []]) == [[], []]
    chance = random.Random(0)
    soup = [chance.choices(["Hopper", "York", "M.", "to", "Cape", "zzz"], k=8) for _ in range(100)]
    for tags in model.predict(soup):
        assert all(tag[0] != "I" or before[1:] == tag[1:] for before, tag in zip(["O", *tags], tags, strict=False))


def test_a_long_text_is_tagged_like_its_parts(linear, monkeypatch):
    monkeypatch.setattr("textwren.tasks.tagger.RUN_WORDS", 20)
    part = "Grace Hopper flew to Oslo. "
    wanted = [(at * len(part) + span.start, span.text) for at in range(50) for span in linear.spans(part)]
    assert [(span.start, span.text) for span in linear.spans(part * 50)] == wanted


SCHEMES = {
    "IOB1": "I-LOC I-LOC B-LOC O I-SHIP-DATE", "IOB2": "B-LOC I-LOC B-LOC O B-SHIP-DATE",
    "BIOES": "B-LOC E-LOC S-LOC O S-SHIP-DATE", "BILOU": "B-LOC L-LOC U-LOC O U-SHIP-DATE",
}  # fmt: skip


@pytest.mark.parametrize("scheme", SCHEMES)
def test_any_scheme_comes_back_as_iob2(scheme):
    words = ["New", "York", "Lima", "on", "Monday"]
    tagger = Tagger(model="linear").fit([words] * 20, [SCHEMES[scheme].split()] * 20)
    assert tagger.predict([words]) == [SCHEMES["IOB2"].split()]


def test_scores_equal_conlleval(linear, travels):
    conlleval = pytest.importorskip("conlleval")
    sentences, tags = travels(200, 5)
    chance = random.Random(0)
    tags = [
        [chance.choice(["O", "I-PER", "B-LOC", "I-ORG"]) if chance.random() < 0.2 else t for t in each] for each in tags
    ]
    rows = zip(sentences, tags, linear.predict(sentences), strict=True)
    theirs = conlleval.evaluate([line for row in rows for line in [*map(" ".join, zip(*row, strict=True)), ""]])
    ours = linear.evaluate(sentences, tags)
    assert 0.3 < ours["f1"] < 0.9 and ours["unseen_labels"] == ["ORG"]
    overall = theirs["overall"]["chunks"]["evals"]
    assert [ours[name] for name in ("precision", "recall", "f1")] == pytest.approx(
        [overall[n] for n in ("prec", "rec", "f1")]
    )
    for row in ours["labels"]:
        assert row["f1"] == pytest.approx(theirs["slots"]["chunks"][row["label"]]["evals"]["f1"])


def test_plain_tags_missing_tags_and_unseen_words():
    sentences, tags = [["the", "dog", "runs"], ["a", "cat", "sleeps"]] * 10, [[1, 2, 3], [1, None, 3]] * 10
    tagger = Tagger(model="linear").fit(sentences, tags)
    assert (tagger.kind_, tagger.predict([["a", "cat", "runs"]])) == ("tags", [[1, 2, 3]])
    scores = tagger.evaluate([["the", "cow", "runs"], ["a", "dog"]], [[1, 7, None], [1, 2]])
    assert (scores["accuracy"], scores["seen_accuracy"], scores["unseen_accuracy"]) == (0.75, 1, 0)


def test_character_spans_are_never_cut_and_are_scored_end_to_end():
    firms, days = ["Müller GmbH & Co. KG", "Weber GmbH & Co. KG", "Bosch AG"], ["1. Januar", "3. Mai"]
    cases = [(firm, day) for firm in firms for day in days] * 6
    texts = [f"Guten Tag. Wir zahlen {firm} am {day} aus. Danke." for firm, day in cases]
    spans = [
        [(22, 22 + len(f), "ORG"), (22, 22 + len(f), "ORG"), (26 + len(f), 26 + len(f + d), "DATE")] for f, d in cases
    ]
    tagger = Tagger(model="linear").fit(texts, spans)
    assert tagger.evaluate(texts, spans)["f1"] == 1
    found = tagger.spans("Wir zahlen Lange GmbH & Co. KG am 7. Mai aus.")
    assert [span.text for span in found] == ["Lange GmbH & Co. KG", "7. Mai"]


NESTED = [["the", "Bank", "of", place, "closed"] for place in ("Oslo", "Lima", "Rome", "Bern")] * 10
INNER = [[(0, 4, "ORG"), (3, 4, "LOC")]] * 40


@pytest.mark.parametrize("options", [{}, {"model": "lstm", "width": 16}])
def test_nested_spans_get_a_span_model(options, tmp_path, monkeypatch):
    Tagger(threads=1, dimensions=32, epochs=60, **options).fit(NESTED, INNER, dev=(NESTED, INNER)).save(tmp_path / "m")
    tagger = textwren.load(tmp_path / "m")
    assert (tagger.kind_, tagger.evaluate(NESTED, INNER)["f1"]) == ("nested entities", 1)
    assert [span.text for span in tagger.spans("the Bank of Oslo closed")] == ["the Bank of Oslo", "Oslo"]
    assert tagger.predict(NESTED[:1]) == [["B-ORG", "I-ORG", "I-ORG", "I-ORG", "O"]]
    assert tagger.tagged_sentences(NESTED[:1])[0][0][1][1] == ["O", "O", "O", "B-LOC", "O"]
    monkeypatch.setattr("textwren.neural.nested._SPANS_AT_ONCE", 9)
    assert tagger.evaluate(NESTED, INNER)["f1"] == 1


def test_context_decides_what_a_listed_name_is():
    chance = random.Random(0)
    names = ["".join(chance.choices("abcdefgh", k=6)) for _ in range(400)]
    listed = set(names[::2])
    sentences = [[verb, name] for name in names for verb in ("ask", "buy")]
    tags = [["O", "B-PER" if verb == "ask" and name in listed else "O"] for verb, name in sentences]
    for options in ({"model": "linear"}, {"model": "window", **SMALL}):
        tagger = Tagger(gazetteer={"PER": listed}, threads=1, **options).fit(sentences[:600], tags[:600])
        assert pickle.loads(pickle.dumps(tagger)).evaluate(sentences[600:], tags[600:])["f1"] > 0.95
        assert names[0] not in str(tagger.info())


def test_a_gazetteer_needs_no_data():
    tagger = Tagger(model="gazetteer", gazetteer={"LOC": ["New York", "New York City"], "PER": ["Cook"]}).fit()
    assert tagger.spans("Cook will cook in New York City.") == [
        (0, 4, "Cook", "PER", 1),
        (18, 31, "New York City", "LOC", 1),
    ]


def test_names_only(travels):
    tagger = Tagger(model="linear", names_only=True).fit(*travels())
    assert tagger.predict([["Ada", "flew", "to", "New", "York", "."]]) == [
        ["B-NAME", "O", "O", "B-NAME", "I-NAME", "O"]
    ]
    assert tagger.evaluate(*travels())["f1"] == 1


def test_whole_documents_are_held_out(tmp_path):
    """Each document has its own names, which nothing gives away: only a leak could find them."""
    documents = ["-DOCSTART- O\n\n" + f"x{n}a I-PER\n\nx{n}b O\n\n" * 10 for n in range(10)]
    (tmp_path / "d.conll").write_text("".join(documents))
    held = Tagger(model="gazetteer").fit(tmp_path / "d.conll").held_out_
    assert (held["rows"], held["f1"]) == (40, 0)


def test_probabilities_are_calibrated():
    chance = random.Random(0)
    tags = [["B-PER" if chance.random() < 0.7 else "O", "O"] for _ in range(3000)]
    tagger = Tagger(model="linear").fit([["Cook", "it"]] * 3000, tags)
    assert tagger.spans([["Cook", "it"]])[0][0].probability == pytest.approx(0.7, abs=0.06)


def test_tuning(travels):
    result = textwren.tune(Tagger(), *travels(), grid={"model": ["linear", "gazetteer"]}, folds=2)
    assert len(result.table) == 2 and result.model.evaluate(*travels())["f1"] == 1


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, (NESTED, INNER), "item 0, item 1, .* and 35 more: spans nest or overlap"),
        ({}, ([["a", "b"]], [["O"]]), "2 words and 1 tag\\."),
        ({}, (["Ada flew"], [["B-PER", "O"]]), "isn't a span"),
        ({}, ("Ada", "PER"), "must be a list"),
        ({}, ([["a"], ["b", "c"]], [["O"], ["B-PER", "PER"]]), "item 1: the tag 'PER'"),
        ({}, ([["a"]], [["O"]]), "no tags or entities"),
        ({}, ([], []), "no sentences"),
        ({}, ([["a"] * 100_001], [["X"] * 100_001]), "limit is 100,000"),
        ({"window": 3}, (NESTED, INNER), "it is for window"),
        ({"optimizer": "sgd"}, (NESTED, INNER), "it is for cnn, lstm, window\\."),
    ],
)
def test_mistakes(options, data, message):
    with pytest.raises((DataError, OptionError), match=message):
        Tagger(model="linear", **options).fit(*data)


def test_damaged_tables_are_refused(linear):
    state = linear._state()
    member = state["scorer"]["members"][0]
    for name, value in (
        ("weights", member["weights"][:2]),
        ("templates", member["templates"] + 9),
        ("transitions", np.zeros((3, 3))),
    ):
        with pytest.raises(ValueError, match="its "):
            Tagger._from_state(state | {"scorer": state["scorer"] | {"members": [member | {name: value}]}})
