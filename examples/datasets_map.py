"""Labels a Hugging Face data set in batches: python examples/datasets_map.py MODEL FILE.jsonl"""

import sys

from datasets import Dataset

import textwren

model = textwren.load(sys.argv[1])
data = Dataset.from_json(sys.argv[2]).map(lambda batch: {"label": model.predict(batch["text"]).tolist()}, batched=True)
print(data[0])
