"""A datatrove pipeline that keeps what a model labels: python examples/datatrove_step.py MODEL LABEL FOLDER OUT"""

import functools
import sys
from typing import Any

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.filters.base_filter import BaseFilter
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter

import textwren


class WrenFilter(BaseFilter):
    name = "textwren"

    def __init__(self, path: str, label: str, minimum: float = 0.5) -> None:
        super().__init__(batch_size=512)
        self.path, self.label, self.minimum = path, label, minimum

    @functools.cached_property
    def model(self) -> Any:
        return textwren.load(self.path, threads=1)  # in the worker; datatrove starts one for each core

    def filter_batch(self, batch: list[Any]) -> list[bool]:
        shares = self.model.predict_proba([document.text for document in batch])
        return (shares[:, list(self.model.classes_).index(self.label)] >= self.minimum).tolist()

    def filter(self, doc: Any) -> bool:
        return self.filter_batch([doc])[0]


if __name__ == "__main__":
    model, label, folder, out = sys.argv[1:]
    steps = [JsonlReader(folder, glob_pattern="*.jsonl"), WrenFilter(model, label), JsonlWriter(out, compression=None)]
    LocalPipelineExecutor(steps, logging_dir=f"{out}/logs").run()
