"""The front page, in headless Chromium."""

import json
import shlex
import shutil
import urllib.parse

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright isn't installed")
expect = playwright.expect
HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def tab():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium isn't on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()


@pytest.fixture
def show(tab, served):
    """Types texts into a model's page. The page must raise no error and ask no other host for anything."""
    problems, asked = [], []
    watchers = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: "Security Policy" in message.text and problems.append(message.text),
        "request": lambda request: asked.append(request.url),
    }

    def shown(name, *texts):
        tab.goto(f"http://127.0.0.1:{served(name).port}/")
        for place, text in enumerate(texts):
            tab.get_by_role("textbox").nth(place).fill(text)
        tab.keyboard.press("Control+Enter")
        return tab.locator("#result")

    for event, watcher in watchers.items():
        tab.on(event, watcher)
    yield shown
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    assert not problems
    assert all(url.startswith("http://127.0.0.1:") for url in asked)


@pytest.mark.parametrize(
    ("name", "texts", "wanted"),
    [
        ("classifier-linear", ["my card"], ["card", "%", "Evidence", "+"]),
        ("classifier-tree", ["my card"], ["%", "doesn't say which words"]),
        ("classifier-linear-pairs", ["my card", "my pin"], ["Likeliest labels"]),
        ("regressor-mlp", ["my card"], ["Value", "What raised"]),
        ("matrix", ["1, 0 0"], ["Value"]),
        ("matrix", ["1, x, 0"], ["a list of 3 numbers"]),
        ("lm-kneser-ney", ["my"], ["Perplexity", "Next word", "</s>"]),
        ("seq2seq-text", ["my card is lost"], ["Output", "card"]),
        ("vectors", ["cat"], ["kitten", "0.800"]),
        ("autoencoder-stack", ["my card"], ["Reconstruction error"]),
    ],
)
def test_each_task_is_drawn(show, name, texts, wanted):
    result = show(name, *texts)
    for words in wanted:
        expect(result).to_contain_text(words)


def test_entities_nest_and_survive_emoji_and_markup(show, served):
    text = f"😀 Ada flew to Oslo. The Bank of Oslo isn't in New\nYork. 👩‍👩‍👧 {HOSTILE} Ada"
    result = show("tagger-nested", text)
    expect(result.locator("mark mark").first).to_have_text("Oslo")
    spans = served("tagger-nested").send("/predict", {"text": text}).json["spans"]
    marks = result.locator("mark").evaluate_all("marks => marks.map(mark => [mark.textContent, mark.dataset.label])")
    assert marks == [[span["text"], span["label"]] for span in spans]
    assert result.locator(".text").text_content() == text
    assert not result.locator("img").count()


def test_a_tree_is_drawn(show):
    picture = show("parser-dependencies", f"Ada flew {HOSTILE}").get_by_role("img")
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 300
    assert ">flew</text>" in urllib.parse.unquote(picture.get_attribute("src"))


def test_labels_stay_text(show):
    result = show("multi-label", "card pin")
    expect(result.locator(".figures")).to_contain_text(HOSTILE)
    assert not result.locator("img").count()


def test_the_keyboard_alone_gets_a_result_and_a_curl_line(show, tab, served):
    result, text = show("classifier-linear"), 'it\'s my "card" $HOME'
    expect(tab.get_by_label("Text", exact=True)).to_be_focused()
    tab.keyboard.type(text)
    expect(result).to_contain_text("Likeliest labels")
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#copy")).to_have_text("Copied")
    program, url, _, header, _, body = shlex.split(tab.evaluate("navigator.clipboard.readText()"))
    assert (program, url, header) == ("curl", f"{tab.url}predict", "Content-Type: application/json")
    assert json.loads(body)["text"] == text
    assert served("classifier-linear").send("/predict", body.encode()).status == 200
