"""`predict_corpus`: writing every shard again with a model's results added."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textwren.corpus.blocks import Block, Parsed
from textwren.corpus.jobs import Job, Work
from textwren.corpus.run import Run, popped
from textwren.corpus.shards import Shard
from textwren.corpus.sources import LOAD_OPTIONS
from textwren.errors import OptionError
from textwren.formats.names import free_name
from textwren.formats.streams import StrPath, extensions
from textwren.options.predicting import PredictOptions


@dataclass
class Annotating(Work):
    options: dict[str, Any]
    renamed: dict[str, str]
    is_annotating = True

    def holds_the_gil(self) -> bool:
        return True

    def _process(self, block: Block, parsed: Parsed, given: Any, counts: Counter[str]) -> list[Any]:
        texts = list(parsed.texts(self.columns[block.kind][0], parsed.sound))
        results = self.models.get()[0].results(texts, **self.options) if texts else []
        if self.renamed:
            results = [{self.renamed.get(name, name): value for name, value in each.items()} for each in results]
        return [block.annotate(parsed.sound, results)]


def _output_name(shard: Shard) -> str:
    """Plain text has no place for results, so it becomes JSON Lines."""
    cut = len(shard.name) - len(extensions(shard.name)[1])
    return f"{shard.name[:cut]}.jsonl{shard.name[cut:]}" if shard.kind == "text" else shard.name


def predict_corpus(model: Any, inputs: StrPath | Sequence[StrPath], output: StrPath, **options: Any) -> dict[str, Any]:
    """Write each shard of some files, folders or patterns to the folder `output`, with the model's results added.

    The options are those of `textwren predict`, such as `top` and `cluster`. Otherwise it is like `filter_corpus`.
    """
    predicting, codes = popped(options, PredictOptions), options.pop("codes", None)
    given = {"model": model} | {name: options.pop(name) for name in LOAD_OPTIONS if name in options}
    run = Run([given], inputs, [output], options)
    (loaded,), folder = run.models.get(), run.folders[0]
    if codes and loaded.task != "autoencoder":
        raise OptionError(f"--codes is for autoencoders, and this model is a {loaded.title}. Leave it out.")
    predicting |= {"codes": True} if codes else {}
    fields = loaded.results(list(run.trial[0]) or [""], **predicting)[0]
    renamed = {name: free_name(name, run.fields) for name in fields if name in run.fields}
    for name, other in renamed.items():
        run.listener.report(f"The input has a field {name!r}, so the model's goes in {other!r}.")
    work = Annotating(run.models, run.columns, run.encoding, predicting, renamed)
    jobs = [Job(each, _output_name(each), {folder: run.mark(each, predicting, renamed)}) for each in run.corpus.shards]
    with run.started([job.name for job in jobs]):
        summary, _ = run.summary(run.complete(work, jobs, run.folders, "Predicting"))
    return run.conclude(summary)
