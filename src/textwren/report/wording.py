"""How figures are named and written, on a terminal and on a page alike."""

from typing import Any

from textwren.formats.plurals import first_few

_NAMES = {
    "macro_f1": "macro F1", "micro_f1": "micro F1", "f1": "F1", "rmse": "RMSE", "mae": "MAE", "r2": "R²",
    "pearson": "Pearson r", "spearman": "Spearman ρ", "seen_f1": "F1, all words seen",
    "unseen_f1": "F1, with unseen words", "seen_accuracy": "accuracy, seen words",
    "unseen_accuracy": "accuracy, unseen words", "uas": "UAS", "las": "LAS", "bleu": "BLEU",
    "lowercase_bleu": "BLEU, lower case", "chrf": "chrF", "smatch": "Smatch", "smatch_precision": "Smatch precision",
    "smatch_recall": "Smatch recall", "lm": "language model", "vectors": "word vectors",
}  # fmt: skip


def title(name: str) -> str:
    return _NAMES.get(name, name.replace("_", " "))


def number(value: float) -> str:
    return f"{value:.3f}" if value == 0 or 0.01 <= abs(value) < 1e7 else f"{value:.3g}"


def file_size(size: int) -> str:
    amount, unit = next(((size / 1e3**k, u) for k, u in ((3, "GB"), (2, "MB")) if size >= 1e3**k), (size / 1e3, "kB"))
    return f"{amount:.1f} {unit}"


def comparison_table(comparison: dict[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The header, and a row for each model."""
    header = ["model", title(comparison["headline"]), "difference", f"{comparison['confidence']:.0%} interval"]
    rows = []
    for each in comparison["models"]:
        gap, speed = ["", "", ""], each["per_second"]
        if each["interval"]:
            low, high = each["interval"]
            form = "+.4f" if max(-low, high) >= 0.001 or low == high == 0 else "+.1e"
            is_better = (low > 0) == comparison["higher_is_better"]
            verdict = "no clear difference" if low <= 0 <= high else "better" if is_better else "worse"
            gap = [format(each["difference"], form), f"{low:{form}} to {high:{form}}", verdict]
        shown = f"{speed:,.0f}" if speed >= 100 else f"{speed:.3g}"
        rows.append([each["model"], number(each["score"]), *gap, shown, file_size(each["bytes"])])
    return [*header, "verdict", f"{comparison['unit']} a second", "size"], rows


def cautions(scores: dict[str, Any]) -> list[str]:
    """What a reader of the scores must know."""
    found = []
    if unseen := scores.get("unseen_labels"):
        shown = first_few([f"{label!r:.100}" for label in unseen])
        found.append(f"The model never learned {len(unseen):,} of these labels ({shown}). They count as errors.")
    if scores.get("perplexity") == float("inf"):
        found.append("The model gives some of these words no chance, so the perplexity is infinite. Try kneser-ney.")
    # Only taggers and parsers count words. Their predictions fill the same columns as the right answers do.
    if "words" in scores and scores.get("las", scores.get("f1", scores.get("accuracy"))) == 1:
        found.append("The score is perfect. Check that this is neither the training data nor the model's own output.")
    return found


def comparison_notes(comparison: dict[str, Any]) -> list[str]:
    """Its own notes, and each model's cautions."""
    models = comparison["models"]
    return comparison["notes"] + [f"{each['model']}: {note}" for each in models for note in cautions(each["scores"])]
