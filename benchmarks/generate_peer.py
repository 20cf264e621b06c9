"""Hugging Face's `generate` on a Marian model of a given size. Reads a job as JSON; see seq2seq_speed.py.

The weights are random, so each batch is made to write as many pieces as textwren's outputs for it have on average. A
trained model would go on until the batch's longest output ended, so this favours the peer.
"""

import json
import sys

import torch
import transformers
from timing import best_seconds
from transformers import MarianConfig, MarianMTModel

BATCH_SIZES = (16, 64)


def build(job):
    """As many layers and dimensions as ours, and feed-forward layers of the size that gives as many weights."""

    def sized(inner):
        shape = {"layers": job["layers"], "attention_heads": 4, "ffn_dim": inner}
        both = {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in shape.items()}
        marks = {"pad_token_id": 0, "decoder_start_token_id": 1, "eos_token_id": 2, "forced_eos_token_id": 2}
        config = MarianConfig(
            vocab_size=job["pieces"], d_model=job["dimensions"], max_position_embeddings=128, **both, **marks
        )
        return MarianMTModel(config).eval()

    spare = job["parameters"] - sized(64).num_parameters()
    return sized(64 + spare // (2 * job["layers"] * (2 * job["dimensions"] + 1)) // 16 * 16)


def translate(model, pairs, size):
    pairs = sorted(pairs, key=lambda pair: len(pair[0]))
    for start in range(0, len(pairs), size):
        sources, lengths = zip(*pairs[start : start + size], strict=True)
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor([*each, 2]) for each in sources], batch_first=True)
        steps = round(sum(lengths) / len(lengths))
        model.generate(ids, attention_mask=ids != 0, num_beams=5, min_new_tokens=steps - 1, max_new_tokens=steps)


def main():
    job = json.load(sys.stdin)
    torch.set_num_threads(job["threads"])
    transformers.logging.set_verbosity_error()
    model, pairs = build(job), job["pairs"]
    with torch.inference_mode():
        size = min(BATCH_SIZES, key=lambda size: best_seconds(translate, model, pairs[:128], size, repeats=1))
        figures = {
            "batch": best_seconds(translate, model, pairs, size, repeats=job["repeats"]),
            "calls": best_seconds(translate, model, pairs[: job["calls"]], 1, repeats=job["repeats"]),
            "parameters": model.num_parameters(),
            "setting": f"transformers {transformers.__version__} with batches of {size}, sorted by length",
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
