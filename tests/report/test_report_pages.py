"""Reports and comparisons, from Python and from the command line."""

import html
import io
import json
import re
import shutil
import sqlite3
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix

import textwren
from textwren.cli.main import main
from textwren.report.confusion import confusion_matrix as drawn_matrix
from textwren.report.wording import number, title
from textwren.tasks.comparison import entries_of, outcomes_of
from textwren.tasks.findings import Confusion

MODELS, EXAMPLES = Path(__file__).parents[1] / "models", Path(__file__).parents[2] / "examples"
HOSTILE = "\"'><script>alert(1)</script><img src=x>\u202e\x00"
TEXTS = ["my card is lost", "where is my refund", HOSTILE + "\ud800", "", "the flight is late " * 3]
SENTENCES = [["Ada", "flew", "to", HOSTILE], ["the", "cat", "sat"], ["Oslo"]]
BRACKETS = ["(S (NP (DT the) (NN <img>)) (, ,) (<b> (VBD sat)))", "(S (NP (NN Ada)) (VP (VBD flew) (NP (NN home))))"]
NETWORK = ("torch",)
WRITER = ("torch", "sacrebleu", "sentencepiece", "penman", "smatch")
TASKS = {
    "classifier-linear": ((), TEXTS, ["card", "card", HOSTILE, "refund", "travel"]),
    "classifier-tree": ((), TEXTS, ["card", "card", "card", "refund", "travel"]),
    "classifier-linear-pairs": ((), list(zip(TEXTS, TEXTS[::-1], strict=True)), ["card"] * 5),
    "classifier-fasttext": ((), TEXTS, ["card", "card", HOSTILE, "refund", "travel"]),
    "classifier-small-fasttext": ((), TEXTS, [["card", "refund"], [], [HOSTILE], ["refund"], ["travel"]]),
    "regressor-mlp": (NETWORK, TEXTS, [1, 2, 3, 4, 1e9]),
    "autoencoder-stack": (NETWORK, TEXTS),
    "lm-kneser-ney": ((), TEXTS),
    "tagger-linear-tags": ((), SENTENCES, [["NOUN", "VERB", None, HOSTILE], ["DET", "NOUN", "VERB"], ["NOUN"]]),
    "tagger-gazetteer": ((), SENTENCES, [["B-PER", "O", "O", f"B-{HOSTILE}"], ["O", "B-X", "I-X"], ["B-PER"]]),
    "tagger-nested": (NETWORK, ["Ada flew to Oslo", "", "the cat"], [[(0, 8, "X"), (0, 3, "PER")], [], [(4, 7, "X")]]),
    "parser-dependencies": (NETWORK, SENTENCES, [[(0, "root")] + [(1, HOSTILE)] * (len(s) - 1) for s in SENTENCES]),
    "parser-constituents-cnn": (NETWORK, BRACKETS),
    "seq2seq-text": (WRITER, [*TEXTS[:2], HOSTILE, "", "a " * 3000], ["my card", HOSTILE, "x", "y", "z"]),
    "seq2seq-graphs": (WRITER, TEXTS[:2], ["(c / card :mod (l / lose))", '(r / refund :name "<img>")']),
}
TAGS = """html head meta title style body header main footer section article div span p h1 h2 h3 b i u em bdi small mark
    dl dt dd details summary figure figcaption table thead tbody tr th td svg g path text rect circle polyline"""


def checked(path):
    """The page, which must hold none but its own kinds of element, and point nowhere."""

    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag in TAGS.split()
            for name, value in attributes:
                assert not name.startswith(("on", "src", "href"))
                assert name == "data-label" or not re.search(r"\b(nan|inf)\b", value)

    Checker().feed(page := path.read_text("utf-8"))
    assert not re.search("url\\(|@import|\u202e|\x00", page)
    return page


def assert_shows(page, scores):
    shown = dict(re.findall("<h3>(.*?)</h3><p>(.*?)</p>", page))
    assert shown == {title(name): number(value) for name, value in scores.items() if isinstance(value, float)}


def assert_tally_gives_the_score(model, *data, **options):
    first = outcomes_of(entries_of([model, model]), [data] * 2, options)[0]
    for name, tally in first.basis.tallies.items():
        assert tally(first.basis.fair | (model.task == "lm")).score() == pytest.approx(first.scores[name])


@pytest.fixture
def page(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: (main(["evaluate", *map(str, words), "--threads", "1", "-q"]), *capsys.readouterr())


@pytest.fixture(scope="module")
def tickets(tmp_path_factory):
    """A good classifier's file, and a poor one's."""
    folder, data = tmp_path_factory.mktemp("models"), textwren.read_examples(EXAMPLES / "tickets.csv")
    textwren.Classifier(threads=1).fit(data).save(folder / "good.wren")
    textwren.Classifier(threads=1).fit(list(data.texts)[::8], data.labels[::8]).save(folder / "poor.wren")
    return folder / "good.wren", folder / "poor.wren"


@pytest.mark.parametrize("name", TASKS)
def test_each_task_has_a_page_with_the_figures_of_evaluate(name, page):
    needs, *data = TASKS[name]
    for module in needs:
        pytest.importorskip(module)
    model = textwren.load(MODELS / f"v1-{name}.wren", threads=1)
    scores = model.evaluate(*data)
    assert textwren.write_report(page, model, *data) == scores
    assert_shows(shown := checked(page), scores)
    assert "<article>" in shown
    assert ("Confusion matrix" in shown) == name.startswith(("classifier", "tagger", "parser"))
    assert (">epoch<" in shown) == any("epoch" in entry for entry in model.history_)
    assert_tally_gives_the_score(model, *data)


def test_the_matrix_and_the_mistakes_are_the_models_own(tickets, page):
    model, data = textwren.load(tickets[1]), textwren.read_examples(EXAMPLES / "tickets-test.csv")
    textwren.write_report(page, model, data)
    shown, texts, names = checked(page), list(data.texts), list(model.classes_)
    counts = confusion_matrix(data.labels, said := model.predict(texts), labels=names)
    cells = {(true, given): int(count) for true, given, count in re.findall(r"<title>(\w+) → (\w+): (\d+)<", shown)}
    assert cells == {(names[a], names[b]): counts[a, b] for a, b in zip(*counts.nonzero(), strict=True)}
    order = [row for row in np.argsort(-model.predict_proba(texts).max(axis=1)) if said[row] != data.labels[row]]
    assert list(map(html.unescape, re.findall('<p dir="auto">(.*?)</p>', shown))) == [texts[row] for row in order[:20]]
    assert f"line {order[0] + 2}<" in shown
    first = shown.split("<article>")[1]
    evidence = model.results([texts[order[0]]], explain=True)[0]["evidence"]
    assert list(map(html.unescape, re.findall("<bdi>(.*?)</bdi>", first))) == [each["text"] for each in evidence]


def test_several_labels_matrices_and_perfect_scores(toy, page):
    texts, labels = toy()
    sets = [[label, *["please"] * ("please" in text)] for text, label in zip(texts, labels, strict=True)]
    model, wrong = textwren.Classifier(threads=1).fit(texts, sets), [sets[0], [], ["new", *sets[2]], *sets[3:]]
    scores = textwren.write_report(page, model, texts, wrong)
    assert_shows(shown := checked(page), scores)
    assert "new → (none): 1" in shown and "(none) → refund: 1" in shown and "never learned 1" in shown
    assert_tally_gives_the_score(model, texts, wrong)
    rows = np.repeat(np.eye(40)[:2], 10, axis=0)
    model = textwren.Classifier(threads=1).fit(rows, rows[:, 0] > 0)
    textwren.write_report(page, model, rows, rows[:, 0] > 0)
    assert "There are none." in checked(page)
    textwren.write_report(page, model, rows[:1], [False])
    assert "1, 0, 0" in checked(page) and "and 10 more" in checked(page)


def test_the_size_is_bounded(tickets, page):
    texts = ["refund & <card> " * 20_000] * 3 + ["my card"] * 20_000
    textwren.write_report(page, tickets[0], texts, [f"{'&' * 200}{row}" for row in range(len(texts))])
    shown = checked(page)
    assert len(shown) < 400_000
    assert "Only the 300 commonest" in shown and "Only the 80 labels" in shown and "20 of 20,003" in shown
    textwren.write_report(page, tickets[0], texts[:1], ["none"])
    assert "and 319,300 more characters" in checked(page)
    full = Confusion.of(list(range(200)), *np.random.default_rng(0).integers(200, size=(2, 1_000_000)))
    assert len(drawn_matrix(full)[0]) < 1_500_000


def test_a_model_is_run_over_the_data_once(page, monkeypatch):
    model, seen = textwren.load(MODELS / "v1-lm-kneser-ney.wren"), Counter()
    scores = model._scorer.scores
    monkeypatch.setattr(model._scorer, "scores", lambda texts: seen.update(texts) or scores(texts))
    textwren.write_report(page, model, (f"line {row}" for row in range(100)))
    assert Counter(seen.values()) == {1: 100}


def test_a_comparison_on_the_command_line(tickets, run, page):
    test = EXAMPLES / "tickets-test.csv"
    status, out, _ = run(*tickets, test, "--json", "--report", page)
    good, poor = json.loads(out)["models"]
    assert status == 0 and good["interval"] is None and poor["per_second"] > 0
    assert [each["scores"] for each in (good, poor)] == [json.loads(run(each, test, "--json")[1]) for each in tickets]
    assert poor["bytes"] == tickets[1].stat().st_size
    data = textwren.read_examples(test)
    right = [1.0 * (textwren.load(each).predict(list(data.texts)) == data.labels) for each in tickets]
    wanted = stats.bootstrap([right[1] - right[0]], np.mean, method="percentile", random_state=0).confidence_interval
    assert poor["difference"] == pytest.approx(right[1].mean() - right[0].mean())
    assert poor["interval"] == pytest.approx(wanted, abs=0.021)
    interval = "{:+.4f} to {:+.4f}".format(*poor["interval"])
    assert interval in checked(page) and re.search(re.escape(interval) + " +worse", run(*tickets, test)[1])
    models = {"a": textwren.load(tickets[0]), HOSTILE: textwren.load(tickets[1])}
    found = textwren.write_report(page, models, iter(data.texts), iter(data.labels))["models"][1]
    assert found["interval"] == poor["interval"] and found["bytes"] == pytest.approx(poor["bytes"], rel=0.05)
    assert "&lt;script&gt;" in checked(page)
    assert run(tickets[0], test, "--json", "--report", page)[1] == run(tickets[0], test, "--json")[1]


def test_refusals(tickets, run, page, monkeypatch):
    test = Path(shutil.copy(EXAMPLES / "tickets-test.csv", "test.html"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(test.read_bytes())))
    for words, message in [
        (["missing.wren", test, "--report", "no/folder.html"], "or change --report"),
        (["missing.wren", test, "--report", "other.csv"], "End it in .html"),
        ([tickets[0], test, "--report", test], "also an input"),
        ([tickets[0], MODELS / "v1-lm-words.wren", test], "one task"),
        ([*tickets], "stands where data is expected"),
        ([tickets[0], test, tickets[1]], "stands where data is expected"),
        ([tickets[0], test, test], "scored on one file"),
        ([tickets[0], "missing.bin", test], "missing.bin doesn't exist"),
        ([*tickets, "-"], "a pipe can be read once"),
        ([tickets[0], "missing.csv", "--report", page], "doesn't exist"),
    ]:
        status, _, error = run(*words)
        assert status == 1 and message in error
    assert list(Path().iterdir()) == [test] and test.read_bytes() == (EXAMPLES / "tickets-test.csv").read_bytes()
    with pytest.raises(textwren.OptionError, match="also an input"):
        textwren.write_report(test, MODELS / "v1-lm-words.wren", test)
    with pytest.raises(textwren.OptionError, match="two or more"):
        textwren.compare(tickets[0], TEXTS, TEXTS)


def test_models_that_read_different_answers_are_refused(toy, run):
    rows = [f"{text},{label},{len(text) % 2}\n" for text, label in zip(*toy(), strict=True)]
    Path("both.csv").write_text("text,topic,odd\n" + "".join(rows))
    for name in ("topic", "odd"):
        textwren.Classifier(threads=1).fit(textwren.read_examples("both.csv", label_column=name)).save(f"{name}.wren")
    assert "different answers" in run("topic.wren", "odd.wren", "both.csv")[2]


def test_perplexities_are_compared_only_on_equal_terms(toy, run, page):
    texts, lines = toy()[0], toy(40, seed=1)[0]
    base = textwren.LanguageModel(order=2).fit(texts)
    base.save("base.wren")
    textwren.LanguageModel(order=2, model="add-k").fit(texts).save("other.arpa")
    Path("other.arpa").rename("other.txt")
    Path("a.txt").write_text("1 2 3\n" + "\n".join(lines))
    result = json.loads(run("base.wren", "other.txt", "a.txt", "a.txt", "--json")[1])
    assert [each["scores"]["lines"] for each in result["models"]] == [82, 82] and result["models"][1]["interval"]

    small = textwren.LanguageModel(order=2, vocabulary=[w for w in base.vocabulary_[3:] if w != "card"]).fit(texts)
    result, known = textwren.compare([base, small], lines), [line for line in lines if "card" not in line.split()]
    assert result["compared"] == len(known) < len(lines) and not result["higher_is_better"]
    assert [each["score"] for each in result["models"]] == pytest.approx([m.perplexity(known) for m in (base, small)])

    for options, reason in (({"tokenizer": "characters"}, "different tokens"), ({"model": "mle"}, "infinite")):
        result = textwren.write_report(page, [base, textwren.LanguageModel(**options).fit(texts)], lines)
        assert result["models"][1]["difference"] is None and reason in result["notes"][0]
        assert "not comparable" in checked(page)


def test_word_vectors_are_compared_on_the_questions_that_both_know(run, page):
    chance, words = np.random.default_rng(0), [f"w{number}" for number in range(12)]
    tables = {"a.txt": chance.normal(size=(12, 4)).round(3), "b.txt": chance.normal(size=(10, 4)).round(3)}
    for name, table in tables.items():
        Path(name).write_text("".join(f"w{at} {' '.join(map(str, row))}\n" for at, row in enumerate(table)))
    pairs = [(a, b, int(chance.integers(5))) for a in range(12) for b in range(a)]
    Path("pairs.txt").write_text("".join(f"w{a} w{b} {score}\n" for a, b, score in pairs))
    result = json.loads(run(*tables, "pairs.txt", "--json", "--report", page)[1])
    first, second, scores = np.array([each for each in pairs if each[0] < 10]).T
    for each, table in zip(result["models"], tables.values(), strict=True):
        units = table / np.linalg.norm(table, axis=1, keepdims=True)
        assert each["score"] == pytest.approx(stats.spearmanr(scores, (units[first] * units[second]).sum(axis=1))[0])
    assert "on the 45 of 66 questions" in checked(page)
    analogies = [chance.choice(words, 4, replace=False).tolist() for _ in range(30)]
    scores = textwren.write_report(page, "b.txt", analogies)
    assert_shows(checked(page), scores)
    assert_tally_gives_the_score(textwren.load("b.txt"), analogies)


def test_queries_are_compared_by_what_they_give(tmp_path, page):
    for module in WRITER:
        pytest.importorskip(module)
    sqlite3.connect(database := tmp_path / "empty.sqlite").execute("CREATE TABLE t (a)").connection.close()
    model = textwren.load(MODELS / "v1-seq2seq-text.wren", threads=1)
    wanted = [model.predict(TEXTS[0]), "SELECT a FROM t"]
    result = textwren.write_report(page, [model, model], TEXTS[:2], wanted, database=database)
    assert result["headline"] == "execution_accuracy" and result["models"][1]["score"] == 0.5
    assert result["models"][1]["interval"] == [0, 0] and "doesn't compile" in checked(page)


def test_a_page_in_chromium_fits_a_phone_and_asks_for_nothing(tickets, page):
    playwright = pytest.importorskip("playwright.sync_api", reason="Playwright isn't installed")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium isn't on the PATH")
    textwren.write_report(page, tickets[0], [HOSTILE + "x" * 500] * 77, [f"{'y' * 60}{row}" for row in range(77)])
    with playwright.sync_playwright() as driver:
        browser, asked = driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"]), []
        tab = browser.new_page(viewport={"width": 400, "height": 800})
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(page.as_uri())
        assert tab.evaluate("document.documentElement.scrollWidth") == 400
        assert "<script>alert(1)</script>" in tab.locator("article").first.inner_text()
    assert asked == [page.as_uri()]
