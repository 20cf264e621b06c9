"""A frozen vision transformer from the Hugging Face hub, which turns an image file into a few vectors.

`transformers` needs an older `tokenizers` than we do, so the two can't be installed together. ViT and DINOv2 are both
PyTorch's own pre-norm encoder under other names, so their weights are loaded into that.
"""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from textwren.errors import OptionError
from textwren.formats.pictures import check_picture, read_picture
from textwren.formats.streams import StrPath
from textwren.neural.runtime import find_device, rebuilt, tensor, torch_threads
from textwren.progress import Listener

GRID = 4
_LONGEST_SIDE = 2048
_MOST_PATCHES_A_SIDE = 64
_GPU_BATCH = 32
_PARTS = ("norm1", "norm2", "linear1", "linear2", "self_attn.out_proj")
_HUB_PARTS = {
    "dinov2": ("norm1", "norm2", "mlp.fc1", "mlp.fc2", "attention.output.dense"),
    "vit": ("layernorm_before", "layernorm_after", "intermediate.dense", "output.dense", "attention.output.dense"),
}
_HUB_SCALES = {"self_attn.out_proj": "layer_scale1.lambda1", "linear2": "layer_scale2.lambda1"}


class _Network(nn.Module):
    def __init__(self, size: int, inner: int, heads: int, layers: int, patch: int, side: int, epsilon: float) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, size, patch, stride=patch)
        self.first = nn.Parameter(torch.empty(1, 1, size))
        self.positions = nn.Parameter(torch.empty(1, 1 + (side // patch) ** 2, size))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(size, heads, inner, 0.0, "gelu", epsilon, batch_first=True, norm_first=True)
                for _ in range(layers)
            )
        )
        self.norm = nn.LayerNorm(size, epsilon)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        patches = self.patches(pixels)  # images, size, rows, columns
        tokens = torch.cat([self.first.expand(len(pixels), -1, -1), patches.flatten(2).mT], dim=1)
        tokens = self.norm(self.layers(tokens + self.positions))
        pooled = functional.adaptive_avg_pool2d(tokens[:, 1:].mT.reshape(patches.shape), GRID)
        return torch.cat([tokens[:, :1], pooled.flatten(2).mT], dim=1)


class ImageEncoder:
    def __init__(self, state: dict[str, Any]) -> None:
        design, self._preparing = state["design"], state["preparing"]
        self._state, self._side, self.size = state, design["side"], design["size"]
        self._mean, self._spread = (np.array(self._preparing[key], np.float32).reshape(3) for key in ("mean", "spread"))
        if not (
            all(type(value) is int and value > 0 for key, value in design.items() if key != "epsilon")
            and design["size"] % design["heads"] == 0
            and 0 < design["epsilon"] < 1
            and design["patch"] <= self._side <= self._preparing["scaled"] <= _LONGEST_SIDE
            and self._side // design["patch"] <= _MOST_PATCHES_A_SIDE
            and type(self._preparing["filter"]) is int
            and 0 <= self._preparing["filter"] <= 5
            and self._preparing["keeps_shape"] in (True, False)
            and self._spread.all()
            and all(np.isfinite(each).all() for each in [self._mean, self._spread, *state["weights"].values()])
        ):
            raise ValueError("its image encoder has impossible settings or weights")
        self._network = rebuilt(lambda: _Network(**design), state["weights"]).eval()

    def state(self) -> dict[str, Any]:
        return self._state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "ImageEncoder":
        try:
            return cls(state)
        except (KeyError, TypeError, AttributeError):
            raise ValueError("its image encoder is incomplete") from None

    @classmethod
    def open(cls, name_or_folder: StrPath) -> "ImageEncoder":
        import huggingface_hub
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        name = os.fspath(name_or_folder)

        def fetch(file: str) -> Path:
            return Path(name, file) if os.path.isdir(name) else Path(huggingface_hub.hf_hub_download(name, file))

        try:
            config = json.loads(fetch("config.json").read_bytes())
            _check_kind(config)
            side, preparing = _preparing(json.loads(fetch("preprocessor_config.json").read_bytes()))
            weights = _renamed(load_file(fetch("model.safetensors")), config, side)
            design = {
                "size": config["hidden_size"],
                "inner": len(weights["layers.0.linear1.bias"]),
                "heads": config["num_attention_heads"],
                "layers": config["num_hidden_layers"],
                "patch": config["patch_size"],
                "side": side,
                "epsilon": config.get("layer_norm_eps", 1e-12 if config["model_type"] == "vit" else 1e-6),
            }
            return cls({"design": design, "preparing": preparing, "weights": weights})
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
            raise OptionError(
                f"{name} can't be used as an image encoder: {cause[:200].rstrip('.')}. Give a dinov2 or vit model with "
                "config.json, model.safetensors and preprocessor_config.json, such as facebook/dinov2-small."
            ) from None

    def pixels(self, path: StrPath) -> np.ndarray:
        """The middle of the scaled image, as the network takes it: (3, side, side)."""
        image, side, scaled = read_picture(path), self._side, self._preparing["scaled"]
        box = []
        for length in image.size:
            whole = scaled * length // min(image.size) if self._preparing["keeps_shape"] else scaled
            start = (whole - side) // 2
            box.append((start * length / whole, (start + side) * length / whole))
        # Only the part that is kept is scaled: the whole of a thin strip would be huge.
        (left, right), (top, bottom) = box
        image = image.resize((side, side), self._preparing["filter"], (left, top, right, bottom))
        return ((np.asarray(image, np.float32) - self._mean) / self._spread).transpose(2, 0, 1)

    def encode(
        self, paths: Sequence[StrPath], device: str | None = None, threads: int = 1, listener: Listener | None = None
    ) -> np.ndarray:
        """(images, vectors, size): the class token, then the patches averaged over a grid, row by row."""
        for path in paths:
            check_picture(path)
        place, vectors = find_device(device), np.empty((len(paths), 1 + GRID**2, self.size), np.float32)
        # One image fills a CPU, and alone its vectors don't depend on its neighbours.
        network, batch = self._network.to(place), 1 if place.type == "cpu" else _GPU_BATCH
        with torch_threads(threads), torch.inference_mode():
            for start in range(0, len(paths), batch):
                pixels = np.stack([self.pixels(path) for path in paths[start : start + batch]])
                vectors[start : start + batch] = network(tensor(pixels, place)).cpu().numpy()
                if listener:
                    listener.progress("Encoding images", start + len(pixels), len(paths))
        return vectors


def _check_kind(config: dict[str, Any]) -> None:
    if config.get("model_type") not in _HUB_PARTS:
        raise ValueError(f"its model type is {config.get('model_type')}")
    if config.get("use_swiglu_ffn") or config.get("hidden_act", "gelu") != "gelu":
        raise ValueError("its layers have another activation than GELU")


def _preparing(config: dict[str, Any]) -> tuple[int, dict[str, Any]]:
    """The side of the square that the network sees, and how an image is brought to it. The defaults are ViT's."""

    def side_of(size: Any) -> int:
        sides = {value for value in size.values() if value} if isinstance(size, dict) else {size}
        if len(sides) != 1:
            raise ValueError("its images aren't square")
        return sides.pop()

    size, is_cropped = config.get("size", 224), bool(config.get("do_center_crop") and config.get("crop_size"))
    unit = config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1
    mean, spread = config.get("image_mean", 0.5), config.get("image_std", 0.5)
    mean, spread = (mean, spread) if config.get("do_normalize", True) else (0, 1)
    return side_of(config["crop_size"] if is_cropped else size), {
        "scaled": side_of(size),
        "keeps_shape": bool(size.get("shortest_edge")) if isinstance(size, dict) else is_cropped,
        "filter": config.get("resample", 2),
        "mean": (np.broadcast_to(mean, 3) / unit).tolist(),
        "spread": (np.broadcast_to(spread, 3) / unit).tolist(),
    }


def _renamed(saved: dict[str, torch.Tensor], config: dict[str, Any], side: int) -> dict[str, np.ndarray]:
    """The hub's weights under the network's names, rounded as a saved model holds them."""
    kind, size = config["model_type"], config["hidden_size"]
    hub = {name.removeprefix(f"{kind}."): value.float() for name, value in saved.items()}
    positions = hub["embeddings.position_embeddings"]
    grid = positions[:, 1:].mT.unflatten(2, (math.isqrt(positions.shape[1] - 1), -1))
    grid = functional.interpolate(grid, min(side // config["patch_size"], _MOST_PATCHES_A_SIDE), mode="bicubic")
    weights = {"first": hub["embeddings.cls_token"], "positions": torch.cat([positions[:, :1], grid.flatten(2).mT], 1)}
    for end in ("weight", "bias"):
        weights[f"patches.{end}"] = hub[f"embeddings.patch_embeddings.projection.{end}"]
        weights[f"norm.{end}"] = hub[f"layernorm.{end}"]
        for layer in range(config["num_hidden_layers"]):
            ours, theirs = f"layers.{layer}", f"encoder.layer.{layer}"
            names = [f"{theirs}.attention.attention.{part}.{end}" for part in ("query", "key", "value")]
            is_saved = end == "weight" or config.get("qkv_bias", True)
            joined = torch.cat([hub[name] for name in names]) if is_saved else torch.zeros(3 * size)
            weights[f"{ours}.self_attn.in_proj_{end}"] = joined
            for part, hub_part in zip(_PARTS, _HUB_PARTS[kind], strict=True):
                value = hub[f"{theirs}.{hub_part}.{end}"]
                if kind == "dinov2" and part in _HUB_SCALES:  # it scales each output, as the weights can do themselves
                    scale = hub[f"{theirs}.{_HUB_SCALES[part]}"]
                    value = value * (scale[:, None] if end == "weight" else scale)
                weights[f"{ours}.{part}.{end}"] = value
    return {name: value.half().contiguous().numpy() for name, value in weights.items()}
