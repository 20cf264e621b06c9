"""Language models that aren't trained here: ARPA files in and out, KenLM binaries, and mixtures."""

from pathlib import Path
from typing import Any

import numpy as np

from textwren.errors import DataError, OptionError, TextwrenError
from textwren.formats.streams import StrPath
from textwren.memory import budget
from textwren.options.declare import flag
from textwren.progress import Listener
from textwren.shallow.counts import conversion
from textwren.shallow.counts.kenlm_table import KenlmTable
from textwren.shallow.counts.table import NgramTable
from textwren.tasks.inputs import chunks
from textwren.tasks.language_model import LanguageModel
from textwren.tasks.lines import as_lines
from textwren.tasks.tokenizer_check import TokenizerCheck
from textwren.text.word_list import BEGIN
from textwren.threads import thread_count
from textwren.training.mixture import Mixture


def _model_of(scorer: Any, kind: str, threads: int | None, rows: int = 0) -> LanguageModel:
    options = {name: value for name, value in scorer.words.splitter.options().items() if value}
    return LanguageModel._around(scorer, kind, rows, threads=threads, **options)


def load_arpa(path: StrPath, threads: int | None, encoding: str, memory: Any, listener: Listener) -> LanguageModel:
    table = conversion.read_arpa(path, encoding, budget(memory), thread_count(threads), listener)
    return _checked(_model_of(table, "arpa", threads))


def load_kenlm(path: StrPath, threads: int | None) -> LanguageModel:
    return _checked(_model_of(KenlmTable.open(path), "kenlm", threads))


def _checked(model: LanguageModel, is_wanted: bool = True) -> LanguageModel:
    model._check = TokenizerCheck(model._scorer.words) if is_wanted else None
    return model


def prepared(
    model: LanguageModel, sentencepiece: StrPath | None, normalize: str | None, allow_unknown: bool | None
) -> LanguageModel:
    """The model, with the steps that its text is to go through first."""
    if normalize:
        model._scorer.prepare(normalize=normalize)
    if sentencepiece is not None:
        if any(value not in (False, None, "whitespace") for value in model._scorer.words.splitter.options().values()):
            raise OptionError(
                "This model has its own --tokenizer, --lowercase or --alphabet. Leave out --sentencepiece."
            )
        try:
            model._scorer.prepare(sentencepiece=np.frombuffer(Path(sentencepiece).read_bytes(), np.uint8))
        except TextwrenError:
            raise
        except (OSError, ValueError) as error:
            cause = (
                f"can't be opened: {error.strerror}" if isinstance(error, OSError) else "isn't a SentencePiece model"
            )
            raise OptionError(f"{sentencepiece} {cause}. Give --sentencepiece a file such as en.sp.model.") from None
    return _checked(model, bool(model._check) and not allow_unknown)


def mix(models: Any, *, dev: Any = None, weights: Any = None, threads: int | None = None) -> LanguageModel:
    """One model that is a weighted mixture of several. Give the weights, or held-out lines to fit them on."""
    models = list(models)
    if len(models) < 2 or not all(isinstance(model, LanguageModel) for model in models):
        raise OptionError("A mixture is made of two or more language models.")
    if (dev is None) == (weights is None):
        raise OptionError("Give either --dev, held-out text to fit the weights on, or --weights.")
    for model in models:
        model._check_fitted()
    shares = np.ones(len(models)) / len(models) if weights is None else np.array(weights, np.float64)
    if shares.shape != (len(models),) or not (shares >= 0).all() or not abs(shares.sum() - 1) < 1e-3:
        raise OptionError(f"--weights takes {len(models)} numbers that aren't negative and sum to 1.")
    mixture = Mixture([model._scorer for model in models], shares / shares.sum())
    mixed = _model_of(mixture, "mixture", threads, max(model._rows for model in models))
    _checked(mixed, all(model._check for model in models))
    if dev is not None:
        lines, words = as_lines(dev), mixture.words
        if not len(lines):
            raise DataError("There are no lines to fit the weights on.")
        ids = np.concatenate([words.encode(words.splitter.cleaned(part)).ids for part in chunks(lines.texts)])
        mixture.fit_weights(mixture.member_logprobs(ids)[:, ids != BEGIN])
        mixed.held_out_ = {"method": "the dev set", "rows": len(lines), "perplexity": mixed.perplexity(lines)}
    return mixed


def _kinds(scorer: Any) -> set[type]:
    return set().union(*map(_kinds, scorer.members)) if isinstance(scorer, Mixture) else {type(scorer)}


def merged(model: LanguageModel) -> LanguageModel:
    """A count model as it is, and a mixture of them as one back-off model."""
    model._check_fitted()
    if KenlmTable in _kinds(model._scorer):
        raise OptionError(
            "A KenLM binary holds only hashes of its n-grams, so they can't be written as ARPA. "
            "Convert it to .wren, or use the ARPA file that it was built from."
        )
    if _kinds(model._scorer) != {NgramTable}:
        raise OptionError(
            "ARPA holds n-gram counts only, and this model is or includes a neural network. Keep it as .wren."
        )
    if not isinstance(model._scorer, Mixture):
        return model
    table = conversion.merge(model._scorer, budget(None), thread_count(model.threads))
    return _model_of(table, "arpa", model.threads, model._rows)


def export_arpa(model: LanguageModel, path: StrPath, listener: Listener) -> None:
    table: Any = merged(model)._scorer
    conversion.save_arpa(table, path, thread_count(model.threads))
    if table is not model._scorer:
        listener.notice("The mixture was merged into one back-off model, so unseen n-grams score a little differently.")
    options = table.words.splitter.options() | dict.fromkeys(table.words.splitter.preparation(), True)
    if changed := [flag(name) for name, value in options.items() if value and value != "whitespace"]:
        listener.notice(
            f"ARPA can't hold {' or '.join(changed)}. For the same scores, give its readers text that is prepared "
            "in the same way, with spaces between the tokens."
        )
    if table.words.unknown_kinds > 1:
        listener.notice(
            f"ARPA can't say that <unk> stands for {table.words.unknown_kinds:,} words. Its readers will give each "
            f"word outside the vocabulary a log probability that is {table.words.novel_cost:.3f} higher."
        )
    if np.isneginf(table.unigrams[:, 1]).any() or np.isneginf(table.unigrams[0, 0]):
        listener.notice("ARPA can't hold a probability of zero, so impossible words get the log probability -99.")
