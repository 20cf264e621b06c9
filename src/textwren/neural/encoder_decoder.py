"""The network of `Seq2Seq`: residual LSTM layers, attention after each of the decoder's, and copying."""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textwren.neural.encoders import Recurrent
from textwren.neural.layers import Dropout, Layout
from textwren.neural.linear import Linear
from textwren.neural.output import INPUT_SCALE, NEVER, WordOutput
from textwren.neural.runtime import tensor

_HEADS, _FOLLOWING = 4, 2.0


class Memory(NamedTuple):
    """What the decoder reads of a batch of sources, worked out once."""

    keys_and_values: list[Tensor]
    """For each layer: two, sources, heads, places, size."""
    copy_keys: Tensor | None
    """Sources, size, places. Two more rows hold each place's bias, and its gain from following the latest piece."""
    padding: Tensor
    """Sources, one, places: what is added to the scores."""

    def of(self, sources: Tensor) -> "Memory":
        copy_keys = None if self.copy_keys is None else self.copy_keys[sources]
        return Memory([each[:, sources] for each in self.keys_and_values], copy_keys, self.padding[sources])


class _Layer(nn.Module):
    def __init__(self, size: int, directions: int) -> None:
        super().__init__()
        self.norm, self.lstm = nn.LayerNorm(size), Recurrent(size, size // directions, 1, directions)


class _Attention(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.norm, self.heads = nn.LayerNorm(size), math.gcd(size, _HEADS)
        self.query, self.memory, self.output = Linear(size, size), Linear(size, 2 * size), Linear(size, size)

    def remember(self, encoded: Tensor, layout: Layout) -> Tensor:
        return layout.padded(self.memory(encoded)).unflatten(2, (2, self.heads, -1)).permute(2, 0, 3, 1, 4).contiguous()

    def forward(self, x: Tensor, layout: Layout, remembered: Tensor, padding: Tensor) -> Tensor:
        queries = layout.padded(self.query(self.norm(x))).unflatten(2, (self.heads, -1)).transpose(1, 2)
        with torch.autocast("cpu", enabled=False):  # these products are small, and their shapes never repeat
            keys, values = remembered.float()
            found = functional.scaled_dot_product_attention(queries.float(), keys, values, padding[:, None])
        return self.output(layout.unpadded(found.transpose(1, 2)))


class EncoderDecoder(WordOutput):
    """Attention is never fed back into an LSTM's next step, so training runs each LSTM over a whole batch at once."""

    def __init__(self, design: dict[str, Any], pieces: int) -> None:
        size, layers, source_size = design["dimensions"], range(design["layers"]), design["source_size"]
        super().__init__(pieces, size)
        self.design, self.dropout = design, Dropout(design["dropout"])
        self.intake = source_size and nn.Sequential(nn.LayerNorm(source_size), Linear(source_size, size))
        self.encoder: Any = nn.ModuleList(_Layer(size, 2) for _ in layers)
        self.decoder: Any = nn.ModuleList(_Layer(size, 1) for _ in layers)
        self.attention: Any = nn.ModuleList(_Attention(size) for _ in layers)
        self.hidden = nn.Sequential(nn.LayerNorm(size), Linear(size, 2 * size), nn.ReLU(), Linear(2 * size, size))
        self.encoded_norm, self.decoded_norm = nn.LayerNorm(size), nn.LayerNorm(size)
        self.copy_keys = Linear(size, size + 2) if design["copy"] else None

    def encode(self, x: Tensor, layout: Layout) -> Memory:
        """From the table's rows for the sources' pieces, or from their own vectors."""
        x = self.dropout(self.intake(x).float() if self.intake else x * INPUT_SCALE)
        for layer in self.encoder:
            x = x + self.dropout(layer.lstm(layer.norm(x), layout).float())
        x = self.encoded_norm(x)
        is_padding = np.arange(layout.lengths.max()) >= layout.lengths[:, None, None]
        return Memory(
            [each.remember(x, layout) for each in self.attention],
            layout.padded(self.copy_keys(x).float()).mT if self.copy_keys else None,
            tensor(is_padding * np.float32(NEVER), x.device),
        )

    def decode(self, x: Tensor, layout: Layout, memory: Memory, states: list[Tensor] | None = None) -> Tensor:
        """From the table's rows for the targets' pieces, the vectors to which the next pieces' should be near.

        Given `states`, which it updates, the rows of a source are its hypotheses and each takes one step.
        """
        x = self.dropout(x * INPUT_SCALE)
        for depth, (layer, attention) in enumerate(zip(self.decoder, self.attention, strict=True)):
            if states is None:
                read = layer.lstm(layer.norm(x), layout)
            else:
                read, states[depth] = layer.lstm.step(layer.norm(x), states[depth])
            x = x + self.dropout(read.float())
            x = x + self.dropout(attention(x, layout, memory.keys_and_values[depth], memory.padding).float())
        return self.decoded_norm(x + self.dropout(self.hidden(x).float()))

    def copy_scores(self, predictions: Tensor, layout: Layout, memory: Memory, is_latest: np.ndarray) -> Tensor:
        """A score for each place of the source, in one softmax with those of the vocabulary.

        `is_latest` marks the places that hold the piece just written. A copy that has begun mostly goes on from there.
        """
        keys: Any = memory.copy_keys
        with torch.autocast("cpu", enabled=False):
            scaled = layout.padded(predictions * (2 / math.sqrt(predictions.shape[1])))
            scores = layout.unpadded(torch.baddbmm(keys[:, -2:-1] + memory.padding, scaled, keys[:, :-2]))
        gains = _FOLLOWING * (1 + keys[:, -1].index_select(0, tensor(layout.owners, keys.device)))
        return scores + gains * tensor(np.roll(is_latest, 1, axis=1), keys.device)
