"""Stopping, Ctrl-C, checkpoints, ensembles and tuning."""

import csv
import json

import numpy as np
import pytest

import textwren
from textwren import Classifier, OptionError
from textwren.cli.main import main
from textwren.progress import Listener

MODELS = [{"model": "bag"}, {"model": "cnn", "dimensions": 16, "width": 8}]


class Killed(Exception):
    pass


class StopAt(Listener):
    def __init__(self, epoch, error):
        self.left, self.error, self.notices = epoch, error, []

    def report(self, message):
        self.left -= "epoch" in message
        if not self.left:
            raise self.error

    def notice(self, message):
        self.notices.append(message)


def noisy(toy, count, seed):
    texts, labels = toy(count, seed=seed)
    return texts, [label if row % 4 else labels[row - 1] for row, label in enumerate(labels)]


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_early_stopping_returns_the_best_weights(toy, options):
    dev = noisy(toy, 200, 1)
    model = Classifier(threads=1, patience=3, epochs=500, **options).fit(*noisy(toy, 3000, 0), dev=dev)
    scores = [entry["held_out"] for entry in model.history_]
    assert len(scores) < 500
    assert model.score(*dev) == pytest.approx(max(scores)) == scores[-4]


def test_epochs_time_and_loss_each_stop_training(toy):
    def epochs(**options):
        return Classifier(threads=1, **MODELS[1], **options).fit(*toy(), dev=toy(seed=1)).history_

    assert len(epochs(epochs=7)) == 7
    assert len(epochs(epochs=1000, max_seconds=0.001)) == 1
    losses = [entry["loss"] for entry in epochs(epochs=1000, stop_loss=0.6)]
    assert losses[-1] <= 0.6 < min(losses[:-1])


@pytest.mark.parametrize("options", MODELS, ids=str)
@pytest.mark.parametrize("killed_at", [3, 8, 17])  # in the first fold, in a later one, and in the final run
def test_a_killed_run_resumes_to_the_same_model(toy, tmp_path, monkeypatch, options, killed_at):
    monkeypatch.setattr("textwren.training.loop._CHECKPOINT_SHARE", 1e9)
    whole = Classifier(threads=1, epochs=3, **options).fit(*toy())
    model = Classifier(threads=1, epochs=3, checkpoint=tmp_path / "c", **options)
    with pytest.raises(Killed):
        model.fit(*toy(), listener=StopAt(killed_at, Killed))
    model.fit(*toy(), listener=(second := StopAt(100, Killed)))
    assert 100 - second.left == 18 - killed_at + 1
    assert model.history_ == whole.history_
    np.testing.assert_array_equal(model.predict_proba(toy()[0]), whole.predict_proba(toy()[0]))
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_of_other_data_is_not_used_and_another_file_is_not_replaced(toy, tmp_path):
    model = Classifier(model="bag", threads=1, epochs=3, checkpoint=tmp_path / "c")
    with pytest.raises(Killed):
        model.fit(*toy(), listener=StopAt(3, Killed))
    model.fit(*toy(seed=5), listener=(second := StopAt(100, Killed)))
    assert "afresh" in second.notices[0]
    assert 100 - second.left == 18
    model.save(tmp_path / "c")
    with pytest.raises(OptionError, match="isn't a checkpoint"):
        model.fit(*toy())


@pytest.mark.parametrize("options", [*MODELS, {"model": "bag", "ensemble": 2}], ids=str)
@pytest.mark.parametrize("stopped_at", [25, 45, 155])
def test_ctrl_c_keeps_the_best_model_so_far(toy, options, stopped_at):
    model = Classifier(threads=1, epochs=30, **options).fit(*toy(), listener=StopAt(stopped_at, KeyboardInterrupt))
    assert model.interrupted_
    assert len(model.history_) == (min(stopped_at, 150) if model.ensemble else stopped_at)  # whole members only
    assert model.score(*toy(seed=1)) > 0.8


def write(path, texts, labels):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    return str(path)


def test_an_interrupted_command_never_replaces_a_model(toy, tmp_path, monkeypatch):
    (tmp_path / "m.wren").write_text("precious")
    monkeypatch.setattr("textwren.cli.console.Console.report", StopAt(20, KeyboardInterrupt).report)
    data = write(tmp_path / "d.csv", *toy())
    assert main(["train", "classifier", data, "--model", "bag", "-o", str(tmp_path / "m.wren")]) == 130
    assert (tmp_path / "m.wren").read_text() == "precious"
    assert textwren.load(tmp_path / "m.interrupted.wren").score(*toy()) > 0.9


@pytest.mark.parametrize("options", MODELS, ids=str)
def test_an_ensemble_averages_or_counts_its_members(toy, options):
    data, dev, texts = noisy(toy, 60, 0), toy(seed=1), textwren.data.Texts.pack(toy(seed=2)[0])
    common = {"threads": 1, "epochs": 4, **options}
    members = [Classifier(seed=seed, **common).fit(*data, dev=dev)._scorer.scores(texts) for seed in range(3)]
    assert not np.allclose(members[0], members[1])
    averaged = Classifier(ensemble=3, **common).fit(*data, dev=dev)
    np.testing.assert_allclose(averaged._scorer.scores(texts), np.mean(members, axis=0), atol=1e-5)
    voted = Classifier(ensemble=3, combine="vote", **common).fit(*data, dev=dev)
    for label, ballots in zip(voted.predict(list(texts)), np.argmax(members, axis=2).T, strict=True):
        counts = np.bincount(ballots, minlength=3)
        assert counts[list(voted.classes_).index(label)] == counts.max()


def test_tune_picks_the_best_and_retrains_for_the_average_epochs(toy):
    texts, labels = toy(120)
    labels[7], labels[50] = "travel", "card"
    grid = {"model": ["bag", "tree"], "max_depth": [1, 2], "learning_rate": [1e-9, 1.0]}
    result = textwren.tune(Classifier(threads=1), texts, labels, grid=grid, folds=3)
    assert len(result.table) == 4
    best = result.table[0]
    assert best["mean"] == pytest.approx(np.mean(best["scores"])) == max(row["mean"] for row in result.table)
    assert result.model.model == best["settings"]["model"] == "bag"
    assert sum(entry["run"] == "all rows" for entry in result.model.history_) == best["epochs"]
    assert {(row["index"], row["predicted"]) for row in result.suspects[:2]} == {(7, "refund"), (50, "travel")}


def test_tune_on_the_command_line(toy, tmp_path, capsys):
    texts, labels = toy(90)
    labels[7] = "travel"
    start = ["tune", "classifier", write(tmp_path / "d.csv", texts, labels), "-o", str(tmp_path / "m.wren")]
    assert (
        main([*start, "--grid", "cost=0.1,1", "--grid", "char-ngrams=0,2+4", "--suspects", str(tmp_path / "s.jsonl")])
        == 0
    )
    assert "mean accuracy" in capsys.readouterr().out
    assert json.loads((tmp_path / "s.jsonl").read_text().splitlines()[0])["line"] == 9
    assert textwren.load(tmp_path / "m.wren").cost in (0.1, 1)
    for bad in ("cost", "colour=red", "dropout=0.1"):
        assert main([*start, "--grid", bad]) == 1


def raw_scores(model, texts):
    return model._scorer.scores(textwren.data.Texts.pack(texts))


def test_ctrl_c_early_in_a_fold_keeps_the_model_and_the_score_of_the_finished_one(toy):
    def stopped_at(epoch):
        return Classifier(threads=1, epochs=20, **MODELS[1]).fit(*toy(), listener=StopAt(epoch, KeyboardInterrupt))

    first, second = stopped_at(20), stopped_at(21)
    assert second.history_[-1]["held_out"] < first.history_[-1]["held_out"]
    np.testing.assert_array_equal(raw_scores(second, toy()[0]), raw_scores(first, toy()[0]))
    assert second.held_out_ == first.held_out_


@pytest.mark.parametrize("epoch", [1, 2])
def test_ctrl_c_in_a_later_member_keeps_the_finished_ones(toy, epoch):
    class StopInThird(Listener):
        member = ""

        def report(self, message):
            self.member = message if message.startswith("Member") else self.member

        def progress(self, title, *counts):
            if (self.member, title) == ("Member 3 of 3", f"Epoch {epoch}"):
                raise KeyboardInterrupt

    options = {"threads": 1, "epochs": 3, **MODELS[1]}
    stopped = Classifier(ensemble=3, **options).fit(*toy(), dev=toy(seed=1), listener=StopInThird())
    two = Classifier(ensemble=2, **options).fit(*toy(), dev=toy(seed=1))
    assert stopped.interrupted_
    np.testing.assert_array_equal(stopped.predict_proba(toy()[0]), two.predict_proba(toy()[0]))


def test_a_killed_ensemble_does_not_train_its_finished_members_again(toy, tmp_path, monkeypatch):
    monkeypatch.setattr("textwren.training.loop._CHECKPOINT_SHARE", 1e9)
    model = Classifier(model="bag", ensemble=2, threads=1, epochs=3, checkpoint=tmp_path / "c")
    with pytest.raises(Killed):
        model.fit(*toy(), listener=StopAt(35, Killed))
    model.fit(*toy(), listener=(second := StopAt(100, Killed)))
    assert 100 - second.left == 2
    assert not list(tmp_path.iterdir())


def test_other_members_and_candidates_do_not_use_up_the_time_of_the_final_run(toy, monkeypatch):
    class Clock(Listener):
        now = 0

        def report(self, message):
            self.now += 10_000 * message.startswith(("Member 2", "Candidate 2"))

    clock = Clock()
    monkeypatch.setattr("time.monotonic", lambda: clock.now)
    options = {"model": "bag", "threads": 1, "epochs": 3, "max_seconds": 1000}
    ensemble = Classifier(ensemble=2, **options).fit(*toy(), listener=clock)
    assert [entry["member"] for entry in ensemble.history_ if entry["run"] == "all rows"] == [1, 1, 1, 2, 2, 2]
    winner = textwren.tune(Classifier(**options), *toy(), grid={"learning_rate": [1.0, 1e-9]}, listener=clock).model
    assert (winner.learning_rate, sum(entry["run"] == "all rows" for entry in winner.history_)) == (1.0, 3)


def test_tune_gives_the_epochs_of_ensembles_and_pairs(toy):
    texts, labels = toy()
    model = Classifier(model="bag", ensemble=2, threads=1, epochs=3)
    assert textwren.tune(model, [(text, "a") for text in texts], labels, folds=2).table[0]["epochs"] == 3


def test_a_checkpoint_is_not_used_after_the_init_model_has_changed(toy, tmp_path):
    options = {"model": "bag", "threads": 1, "epochs": 3}
    Classifier(**options).fit(*toy()).save(tmp_path / "first.wren")
    model = Classifier(init=tmp_path / "first.wren", checkpoint=tmp_path / "c", **options)
    with pytest.raises(Killed):
        model.fit(*toy(), listener=StopAt(3, Killed))
    Classifier(**options).fit(*toy(topics=("card", "weather"))).save(tmp_path / "first.wren")
    model.fit(*toy(), listener=(second := StopAt(100, Killed)))
    assert "afresh" in second.notices[0]


def test_init_cannot_turn_single_texts_into_pairs(toy):
    texts, labels = toy()
    first = Classifier(model="bag", threads=1, epochs=1).fit(texts, labels)
    with pytest.raises(OptionError, match="takes single texts"):
        Classifier(model="bag", init=first, pair=True).fit([(text, "a") for text in texts], labels)


def test_an_epoch_names_its_figure(toy, caplog):
    with caplog.at_level("INFO", "textwren"):
        Classifier(model="bag", threads=1, epochs=1).fit(*toy(), dev=toy(seed=1))
    assert "held-out accuracy" in caplog.text


@pytest.mark.parametrize("name", ["checkpoint", "vectors"])
def test_a_path_is_never_taken_for_a_file_descriptor(toy, name):
    with pytest.raises(OptionError, match="takes a path"):
        Classifier(model="mlp", **{name: True}).fit(*toy())


@pytest.mark.parametrize(
    "grid", [{"model": ["linear", "mlp"], "loss": ["hinge"]}, {"checkpoint": ["c"]}, [{"cost": [1]}]], ids=str
)
def test_tune_refuses_a_faulty_grid_before_any_training(toy, grid):
    class Silent(Listener):
        def report(self, message):
            pytest.fail(message)

    with pytest.raises(OptionError):
        textwren.tune(Classifier(threads=1), *toy(), grid=grid, listener=Silent())
