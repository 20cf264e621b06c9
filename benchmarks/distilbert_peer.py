"""A DistilBERT sentiment classifier, timed. Reads a job as JSON and prints its figures; see neural_speed.py."""

import json
import sys
from functools import partial

import torch
import transformers
from neural_timing import seconds_a_call, words_a_second

NAME = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BATCH_SIZES = (16, 64)


@torch.inference_mode()
def predict(tokenizer, model, texts, batch_size=1):
    """Texts of like length share a batch, so that little time goes to padding."""
    pieces = tokenizer(texts, truncation=True)["input_ids"]
    order = sorted(range(len(texts)), key=lambda index: len(pieces[index]))
    labels = torch.empty(len(texts), dtype=torch.long)
    for start in range(0, len(texts), batch_size):
        rows = order[start : start + batch_size]
        batch = tokenizer.pad({"input_ids": [pieces[row] for row in rows]}, return_tensors="pt")
        labels[rows] = model(**batch).logits.argmax(dim=1)
    return labels.tolist()


def main():
    job = json.load(sys.stdin)
    torch.set_num_threads(job["threads"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(NAME).eval()
    classify = partial(predict, tokenizer, model)
    speeds = {
        size: words_a_second(partial(classify, batch_size=size), job["batch"], job["repeats"]) for size in BATCH_SIZES
    }
    size = max(speeds, key=speeds.get)
    figures = {
        "predicted": classify(job["test"], size),
        "batch": speeds[size],
        "call": seconds_a_call(lambda text: classify([text]), job["singles"], job["repeats"]),
        "setting": f"transformers {transformers.__version__} with length-sorted batches of {size}",
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
