"""Each kind of model gives what `textwren predict` gives, in the shape that OpenAPI describes."""

import json

import pytest
from jsonschema import Draft202012Validator

from textwren.cli.main import main

TEXTS = ["😀 Ada flew to Oslo. My card, please!", "", "cat refund 北京\u0000"]
CASES = [
    ("classifier-linear", {}),
    ("classifier-linear", {"top": 2, "explain": True, "min_probability": 0.7}),
    ("classifier-linear-pairs", {"explain": True}),
    ("classifier-tree", {"top": 1}),
    ("multi-label", {"top": 3, "explain": True}),
    ("regressor-mlp", {"explain": True}),
    ("tagger-nested", {"min_probability": 0.5}),
    ("parser-dependencies", {}),
    ("parser-constituents-cnn", {}),
    ("seq2seq-text", {"top": 2}),
    ("lm-kneser-ney", {"top": 3, "explain": True}),
    ("vectors", {"pooling": "sum"}),
    ("autoencoder-stack", {"codes": True}),
]


def closed(schema):
    """The same schema, but refusing fields that it doesn't describe."""
    if isinstance(schema, list):
        return list(map(closed, schema))
    if not isinstance(schema, dict):
        return schema
    return {name: closed(part) for name, part in schema.items()} | (
        {"additionalProperties": False} if "properties" in schema else {}
    )


def exchange(client, path, body):
    """Sends a body, and checks that the description agrees with the server on it and on the reply."""
    described, reply = client.send("/openapi.json").json["paths"][path]["post"], client.send(path, body)
    request, response = (
        part["content"]["application/json"]["schema"]
        for part in (described["requestBody"], described["responses"][str(reply.status)])
    )
    Draft202012Validator.check_schema(request)
    assert Draft202012Validator(request).is_valid(body) == (reply.status == 200), reply.body
    Draft202012Validator(closed(response)).validate(reply.json)
    return reply.json


@pytest.mark.parametrize(("name", "options"), CASES)
def test_results_are_those_of_the_command(served, model_file, tmp_path, name, options):
    inputs = [[text, "my card"] for text in TEXTS] if "pairs" in name else TEXTS
    command = ["predict", str(model_file(name)), "-o", str(tmp_path / "out.jsonl"), "--quiet"]
    command += [f"--text={text}" for item in inputs for text in ([item] if isinstance(item, str) else item)]
    command += [f"--{key.replace('_', '-')}" + f"={value}" * (value is not True) for key, value in options.items()]
    assert main(command) == 0
    rows = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    wanted = [{key: row[key] for key in row.keys() - {"text", "first", "second"}} for row in rows]

    client = served(name)
    assert exchange(client, "/predict", {"texts": inputs, **options}) == {"results": wanted}
    single = exchange(client, "/predict", {"text": inputs[0], **options})
    assert single == exchange(client, "/predict", {"texts": inputs[:1], **options})["results"][0]
    assert exchange(client, "/predict", {"texts": [], **options}) == {"results": []}


@pytest.mark.parametrize(
    ("name", "body", "said"),
    [
        ("classifier-linear", {}, 'needs "text"'),
        ("classifier-linear", {"text": 5}, '"text" must be a string'),
        ("classifier-linear", {"text": ["a", "b"]}, '"text" must be a string'),
        ("classifier-linear", {"texts": "abc"}, '"texts" must be a list'),
        ("classifier-linear", {"texts": ["a", None]}, "item 1"),
        ("classifier-linear", {"text": "a", "texts": ["a"]}, 'takes no "text"'),
        ("classifier-linear", {"texts": ["a"] * 1001}, "the limit is 1,000"),
        ("classifier-linear", {"text": "a", "top": 101}, "100"),
        ("classifier-linear", {"text": "a", "top": 0}, '"top"'),
        ("classifier-linear", {"text": "a", "top": True}, '"top"'),
        ("classifier-linear", {"text": "a", "top": "2"}, '"top"'),
        ("classifier-linear", {"text": "a", "min_probability": 1.5}, '"min_probability"'),
        ("classifier-linear", {"text": "a", "pooling": "sum"}, 'takes no "pooling"'),
        ("classifier-tree", {"text": "a", "explain": True}, 'takes no "explain"'),
        ("classifier-linear-pairs", {"text": "ab"}, "two strings"),
        ("classifier-linear-pairs", {"texts": [["a", "b", "c"]]}, "two strings"),
        ("tagger-nested", {"text": ["a", 1]}, "list of words"),
        ("vectors", {"text": "a", "pooling": "max"}, "'mean' or 'sum'"),
        ("matrix", {"row": [1, 2]}, "3 numbers"),
        ("matrix", {"row": [1, 2, 1e300]}, "3 numbers"),
        ("matrix", {"text": "a"}, 'needs "row"'),
    ],
)
def test_a_wrong_field_is_named(served, name, body, said):
    assert said in exchange(served(name), "/predict", body)["detail"]


def test_a_tagger_takes_words_and_texts_together(served):
    texts = [["Ada", "flew", "to", "Oslo"], "😀 Ada flew to Oslo.", []]
    words, raw, empty = exchange(served("tagger-nested"), "/predict", {"texts": texts})["results"]
    assert words["tags"] == ["B-PER", "O", "O", "B-LOC"]
    assert [texts[1][span["start"] : span["end"]] for span in raw["spans"]] == ["Ada", "Oslo"]
    assert empty == {"tags": [], "spans": []}


def test_what_the_model_refuses_is_a_422(served):
    reply = served("tagger-nested").send("/predict", {"text": ["a"] * 100_001})
    assert reply.status == 422
    assert "100,001 words" in reply.json["detail"]


def test_a_model_of_numbers_takes_rows(served):
    results = exchange(served("matrix"), "/predict", {"rows": [[1, 0, 0], [0, 0.5, 1]]})["results"]
    assert [each["value"] for each in results] == pytest.approx([1, 4], abs=0.2)


def test_neighbours_of_a_word_and_of_a_text(served):
    client = served("vectors")
    nearest = exchange(client, "/similar", {"text": "cat ", "top": 1})
    assert nearest == {"neighbours": [{"word": "kitten", "similarity": 0.8}]}
    assert exchange(client, "/similar", {"text": "cat, rain"})["neighbours"][0]["word"] == "kitten"
    for text in ("", "zebra"):
        assert "no vector" in client.send("/similar", {"text": text}).json["detail"]


def test_next_words_have_a_smaller_batch(served):
    client = served("lm-kneser-ney")
    assert client.send("/info").json["limits"]["texts_with_top"] == 100
    bodies = {"texts": ["a"] * 100, "top": 1}, {"texts": ["a"] * 101}, {"texts": ["a"] * 101, "top": 1}
    assert [client.send("/predict", body).status for body in bodies] == [200, 200, 422]


@pytest.mark.parametrize("name", ["classifier-linear", "tagger-nested", "autoencoder-stack", "matrix"])
def test_info_holds_no_settings_columns_or_training_words(served, name):
    client = served(name)
    info, paths = client.send("/info").json, client.send("/openapi.json").json["paths"]
    assert set(paths) == {"/predict", "/health", "/info"}
    Draft202012Validator(paths["/info"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]).validate(
        info
    )
    wordy = {key for key, value in info.items() if not isinstance(value, int | float)}
    assert wordy <= {"task", "model", "labels", "finds", "held_out", "input", "options", "limits"}
