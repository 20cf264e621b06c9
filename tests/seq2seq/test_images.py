import gzip
import json
import shutil

import numpy as np
import pytest

from textwren.cli.main import main
from textwren.errors import DataError, OptionError
from textwren.formats.captions import looks_like_coco, read_coco
from textwren.formats.model_file import read_model, write_model
from textwren.formats.pictures import read_picture

torch, Image = pytest.importorskip("torch"), pytest.importorskip("PIL.Image")

from safetensors.torch import save_file  # noqa: E402
from torch.nn import functional  # noqa: E402

from textwren.neural.images import ImageEncoder  # noqa: E402

NAMES = {
    "dinov2": ["norm1", "norm2", "mlp.fc1", "mlp.fc2"],
    "vit": ["layernorm_before", "layernorm_after", "intermediate.dense", "output.dense"],
}
COLOURS = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg"}, {"id": 2, "file_name": "b.jpg"}],
    "annotations": [{"image_id": 1, "caption": "Un café \n"}, {"image_id": "1", "caption": "A cup"}],
}


def tiny_model(folder, kind):
    """Saves a model of one layer as the hub does, and returns its weights."""
    shapes = {"embeddings.cls_token": (1, 1, 8), "embeddings.position_embeddings": (1, 65, 8)}
    parts = dict(zip(NAMES[kind], [(8,), (8,), (12, 8), (8, 12)], strict=True))
    parts |= {f"attention.{n}": (8, 8) for n in ["attention.query", "attention.key", "attention.value", "output.dense"]}
    parts = {f"encoder.layer.0.{name}": shape for name, shape in parts.items()}
    for name, shape in (parts | {"layernorm": (8,), "embeddings.patch_embeddings.projection": (8, 3, 2, 2)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    if kind == "dinov2":
        shapes |= {f"encoder.layer.0.layer_scale{number}.lambda1": (8,) for number in (1, 2)}
    chance = torch.Generator().manual_seed(0)
    weights = {name: torch.randn(shape, generator=chance) / 2 for name, shape in shapes.items()}
    save_file({"vit." * (kind == "vit") + name: value for name, value in weights.items()}, folder / "model.safetensors")
    config = {"model_type": kind, "hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1, "patch_size": 2}
    cropped = {"size": {"shortest_edge": 20}, "do_center_crop": True, "crop_size": {"height": 16, "width": 16}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps({"size": 16} if kind == "vit" else cropped))
    return weights


def by_the_book(weights, kind, pixels):
    def pair(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def linear(name, x):
        return functional.linear(x, *pair(f"encoder.layer.0.{name}"))

    def norm(name, x):
        return functional.layer_norm(x, (8,), *pair(name), eps=1e-6)

    before, after, up, down = NAMES[kind]
    scales = [weights.get(f"encoder.layer.0.layer_scale{number}.lambda1", 1) for number in (1, 2)]
    x = functional.conv2d(pixels, *pair("embeddings.patch_embeddings.projection"), stride=2).reshape(8, 64).T
    x = torch.cat([weights["embeddings.cls_token"][0], x]) + weights["embeddings.position_embeddings"][0]
    normed = norm(f"encoder.layer.0.{before}", x)
    q, k, v = (linear(f"attention.attention.{name}", normed).split(4, 1) for name in ("query", "key", "value"))
    heads = [(q[head] @ k[head].T / 2).softmax(1) @ v[head] for head in range(2)]
    x = x + scales[0] * linear("attention.output.dense", torch.cat(heads, 1))
    x = norm(
        "layernorm", x + scales[1] * linear(down, functional.gelu(linear(up, norm(f"encoder.layer.0.{after}", x))))
    )
    return torch.cat([x[:1], x[1:].reshape(4, 2, 4, 2, 8).mean((1, 3)).reshape(16, 8)]).numpy()


@pytest.mark.parametrize("kind", NAMES)
def test_vectors_are_the_transformers_and_survive_saving(tmp_path, kind):
    weights, image, path = tiny_model(tmp_path, kind), Image.fromarray(COLOURS), tmp_path / "a.png"
    image.save(path)
    square = image.resize((16, 16), 2) if kind == "vit" else image.resize((33, 20), 2).crop((8, 2, 24, 18))
    pixels = torch.tensor(np.array(square)).permute(2, 0, 1) / 127.5 - 1
    encoder = ImageEncoder.open(tmp_path)
    vectors = encoder.encode([path, path])
    assert vectors.shape == (2, 17, encoder.size) and vectors.dtype == np.float32
    assert encoder.encode([]).shape == (0, 17, 8)
    np.testing.assert_allclose(vectors[1], by_the_book(weights, kind, pixels), atol=0.01)
    assert {value.dtype.name for value in encoder.state()["weights"].values()} == {"float16"}
    write_model(tmp_path / "a.wren", encoder.state())
    assert np.array_equal(ImageEncoder.from_state(read_model(tmp_path / "a.wren")).encode([path]), vectors[:1])
    Image.new("RGB", (1, 60000), "white").save(path)
    assert np.array_equal(encoder.pixels(path), np.ones((3, 16, 16)))


def test_damaged_states_are_refused(tmp_path):
    tiny_model(tmp_path, "dinov2")
    state = ImageEncoder.open(tmp_path).state()
    for part in state:
        for key in state[part]:
            for value in (None, "x", -1, 10**12):
                with pytest.raises(ValueError):
                    ImageEncoder.from_state(state | {part: state[part] | {key: value}})
        with pytest.raises(ValueError):
            ImageEncoder.from_state(state | {part: {}})


def test_other_models_are_refused(tmp_path):
    with pytest.raises(OptionError, match=r"No such file.*config\.json"):
        ImageEncoder.open(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "resnet"}')
    with pytest.raises(OptionError, match=r"type is resnet.*dinov2 or vit"):
        ImageEncoder.open(tmp_path)


def test_pictures_look_as_a_viewer_shows_them(tmp_path):
    def shown(image, name, **options):
        image.save(tmp_path / name, **options)
        return np.asarray(read_picture(tmp_path / name))

    colour, grey, exif = Image.fromarray(COLOURS), COLOURS[..., 0], Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(shown(Image.fromarray(np.rot90(COLOURS)), "a.png", exif=exif), COLOURS)
    assert np.array_equal(shown(colour.convert("CMYK"), "a.tif"), COLOURS)
    wide = grey.astype(np.uint16) * 257
    for values, name in [(grey, "a.png"), (wide, "a.png"), (wide, "a.pgm"), (grey / np.float32(255), "a.tif")]:
        assert np.array_equal(shown(Image.fromarray(values), name), np.dstack([grey] * 3))
    palette = Image.frombytes("P", (2, 1), b"\0\1")
    palette.putpalette([9, 8, 7, 1, 2, 3])
    assert shown(palette, "a.png", transparency=1).tolist() == [[[9, 8, 7], [255, 255, 255]]]
    assert shown(Image.new("RGBA", (1, 1), (255, 0, 0, 128)), "a.png").tolist() == [[[255, 127, 127]]]


def test_unreadable_pictures_are_named(tmp_path, monkeypatch):
    Image.fromarray(COLOURS).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:-300])
    (tmp_path / "text.jpg").write_text("<html>")
    for name, message in [("none.jpg", "doesn't exist"), ("cut.jpg", "is cut short"), ("text.jpg", "isn't an image")]:
        with pytest.raises(DataError, match=f"{name} {message}"):
            read_picture(tmp_path / name)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 500)
    with pytest.raises(DataError, match=r"whole\.jpg has more than 1,000 pixels"):
        read_picture(tmp_path / "whole.jpg")


@pytest.mark.parametrize(("saved", "given"), [("utf-8-sig", "utf-8"), ("utf-16", "utf-16"), ("cp1252", "cp1252")])
def test_coco(tmp_path, saved, given):
    path = tmp_path / "a.json.gz"
    path.write_bytes(gzip.compress(json.dumps(COCO, indent=1, ensure_ascii=False).encode(saved)))
    assert looks_like_coco(path)
    assert read_coco(path, given) == [("a.jpg", "Un café"), ("a.jpg", "A cup"), ("b.jpg", "")]


@pytest.mark.parametrize("text", ['{"images": ["a"]}\n{"images": ["b"]}\n', '{"info": "a"}', "images\ttext", ""])
def test_other_files_are_not_coco(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    assert not looks_like_coco(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"images": [', "line 2.*JSON"),
        ("[]", "lists no images"),
        (json.dumps(COCO | {"annotations": [{"image_id": 1, "bbox": []}]}), 'entry 1 .* no usable "caption"'),
        (json.dumps(COCO | {"annotations": [{"image_id": 3, "caption": "x"}]}), "the image 3"),
        (json.dumps({"images": [{"id": 1, "file_name": name} for name in "ab"]}), "both have the id 1"),
    ],
)
def test_faults_in_coco(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(DataError, match=rf"a\.json.*{message}"):
        read_coco(tmp_path / "a.json", "utf-8")


def test_captions_from_the_command_line_follow_the_image(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for folder in ("encoder", "all"):
        (tmp_path / folder).mkdir()
    tiny_model(tmp_path / "encoder", "dinov2")
    colours = ["blue", "red", "white"]
    for colour in colours:
        Image.new("RGB", (20, 20), colour).save(f"all/{colour}.png")
    (tmp_path / "a.csv").write_text(
        "image,caption\n" + "".join(f"all/{each}.png,a {each} wall\n" for each in colours * 4)
    )
    options = "--image-encoder encoder --dimensions 16 --epochs 60 --learning-rate 0.02 --threads 1"
    assert main(f"train seq2seq a.csv --dev a.csv {options}".split()) == 0
    shutil.rmtree("encoder")  # the model holds its own
    assert main(["predict", "a.wren", "all", "-o", "out.txt"]) == 0
    assert (tmp_path / "out.txt").read_text().splitlines() == [f"a {each} wall" for each in colours]
    capfd.readouterr()
    assert main(["evaluate", "a.wren", "a.csv", "--json", "--report", "report.html"]) == 0
    assert json.loads(capfd.readouterr().out)["exact_match"] == 1
    assert main(["serve", "a.wren", "--port", "0"]) == 1, "a client must not choose a file to be opened"
