import json
from types import SimpleNamespace

import pytest

from textwren.formats.examples import open_examples
from textwren.formats.inputs import open_inputs
from textwren.formats.tagged.inputs import open_untagged
from textwren.formats.tagged.reading import read_records
from textwren.options.reading import LabelledReadOptions, ReadOptions, TaggedReadOptions
from textwren.progress import Listener
from textwren.text.offsets import mend_offsets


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


@pytest.fixture(scope="session")
def tagged(save):
    """Read annotated text whole, from a path or from a name and its content, and mend its offsets."""

    def read(path, content=None, remembered=None, **options):
        path, heard = path if content is None else save(path, content), Recorder()
        records, layout = read_records(path, TaggedReadOptions(**options), heard, remembered)
        mend_offsets(records, options.get("offsets"), str(path), heard)
        return SimpleNamespace(
            records=records,
            layout=json.loads(json.dumps(layout)),
            words=[record.words for record in records],
            tags=[record.tags for record in records],
            spans=[record.spans for record in records],
            documents=[record.document for record in records],
            notices="\n".join(heard.notices),
            reports="\n".join(heard.reports),
        )

    return read


@pytest.fixture(scope="session")
def untagged(save):
    """Read texts or sentences to tag whole."""

    def read(path, content=None, remembered=None, **options):
        path, heard = path if content is None else save(path, content), Recorder()
        with open_untagged(path, TaggedReadOptions(**options), heard, remembered) as reader:
            batches = list(reader)
        records = [record for batch in batches for record in batch]
        items = [record.content for record in records]
        return SimpleNamespace(batches=batches, records=records, items=items, reports="\n".join(heard.reports))

    return read
