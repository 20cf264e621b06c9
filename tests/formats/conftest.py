from types import SimpleNamespace

import pytest

from textwren.formats.examples import open_examples
from textwren.formats.inputs import open_inputs
from textwren.options.reading import LabelledReadOptions, ReadOptions
from textwren.progress import Listener


class Recorder(Listener):
    def __init__(self):
        self.notices, self.reports = [], []

    def notice(self, message):
        self.notices.append(message)

    def report(self, message):
        self.reports.append(message)


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes under a name, in a new folder."""

    def save(name, content=None):
        path = tmp_path_factory.mktemp("data") / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def examples():
    """Read a labelled file whole."""

    def read(path, numeric=False, remembered=None, training=True, **options):
        heard = Recorder()
        settings = {"numeric": numeric, "remembered": remembered, "training": training}
        with open_examples(path, LabelledReadOptions(**options), heard, **settings) as reader:
            batches = list(reader)
        return SimpleNamespace(
            rows=[row for batch in batches for row in zip(*batch.fields, batch.labels, strict=True)],
            labels=[label for batch in batches for label in batch.labels],
            lines=[line for batch in batches for line in batch.lines],
            weights=[weight for batch in batches for weight in batch.weights or []],
            batches=batches,
            columns=reader.columns,
            notices="\n".join(heard.notices),
            reports="\n".join(heard.reports),
        )

    return read


@pytest.fixture(scope="session")
def inputs():
    """Read a file of texts to predict whole."""

    def read(path, remembered=None, **options):
        heard = Recorder()
        with open_inputs(path, ReadOptions(**options), heard, remembered=remembered) as reader:
            batches = list(reader)
        return SimpleNamespace(
            texts=[text for batch in batches for text in batch.fields[0]],
            records=[record for batch in batches for record in batch.records],
            notices="\n".join(heard.notices),
        )

    return read
