"""Small pictures, and networks of random weights that are small enough to build in every test."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import save_file

from pictree._core.run import Progress
from pictree._features.extract import Extracted
from pictree._features.networks.dinov2 import Dinov2
from pictree._features.networks.runtime import Backend
from pictree._io.pictures.discover import Found, discover


class Heard(Progress):
    def __init__(self) -> None:
        self.lines: list[str] = []

    def say(self, message: str) -> None:
        self.lines.append(message)

    warn = say


def picture(seed: int, size: tuple[int, int] = (60, 40)) -> Image.Image:
    blots = np.random.default_rng(seed).integers(0, 256, (5, 7, 3), np.uint8)
    return Image.fromarray(blots).resize(size, Image.Resampling.BICUBIC)


def tokens(weights, size, backend, image, **options):
    """DINOv2's class token, mean token and other tokens, as rows."""
    network = Dinov2(weights, size, Backend(backend), Progress(), **options)
    [(descriptor, patches)] = network([np.asarray(image.resize((size, size), Image.Resampling.BICUBIC))])
    return np.vstack([descriptor.reshape(2, -1), patches])


def write_pictures(folder: Path, count: int) -> list[Found]:
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        picture(number).save(folder / f"{number:03}.png")
    return discover(folder)


def everything(extracted: Extracted) -> list[tuple]:
    """All that is known of each picture, in a form that compares bit for bit."""
    return [
        (
            extracted.found[row].file,
            extracted.digests[row],
            extracted.sizes[row].tolist(),
            extracted.thumbnails[row],
            extracted.regions[row],
            extracted.descriptors[row].tobytes(),
            extracted.patches.read(row, row + 1).tobytes(),
        )
        for row in range(len(extracted.found))
    ]


def write_tiny_dinov2(folder: Path, seed: int = 0, width: int = 64, hidden: int = 0) -> str:
    hidden, heads = hidden or 4 * width, max(width // 64, 1)
    shapes = {
        "embeddings.cls_token": (1, 1, width),
        "embeddings.position_embeddings": (1, 1 + 5 * 5, width),
        "embeddings.patch_embeddings.projection.weight": (width, 3, 14, 14),
        "layernorm.weight": (width,),
    }
    for at in ("encoder.layer.0", "encoder.layer.1"):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            shapes[f"{at}.attention.{name}.weight"] = (width, width)
        for name in ("norm1.weight", "norm2.weight", "layer_scale1.lambda1", "layer_scale2.lambda1"):
            shapes[f"{at}.{name}"] = (width,)
        shapes |= {f"{at}.mlp.fc1.weight": (hidden, width), f"{at}.mlp.fc2.weight": (width, hidden)}
    config = {"model_type": "dinov2", "hidden_size": width, "num_attention_heads": heads, "num_hidden_layers": 2}
    return _write_network(folder, shapes, config, seed)


def write_tiny_siglip(folder: Path) -> str:
    """Its tower for pictures alone."""
    layer, square, row = "encoder.layers.0", (64, 64), (64,)
    shapes = {
        "embeddings.patch_embedding.weight": (64, 3, 16, 16),
        "embeddings.position_embedding.weight": (4, 64),
        "head.probe": (1, 1, 64),
        "head.attention.in_proj_weight": (192, 64),
        "head.attention.out_proj.weight": square,
        **{f"{layer}.self_attn.{part}_proj.weight": square for part in ("q", "k", "v", "out")},
        **{f"{at}.mlp.{part}.weight": square for at in (layer, "head") for part in ("fc1", "fc2")},
        **{f"{at}.weight": row for at in (f"{layer}.layer_norm1", f"{layer}.layer_norm2")},
        **{f"{at}.weight": row for at in ("post_layernorm", "head.layernorm")},
    }
    sizes = {"hidden_size": 64, "num_attention_heads": 1, "num_hidden_layers": 1, "image_size": 32}
    shapes = {f"vision_model.{name}": shape for name, shape in shapes.items()}
    _write_network(folder, shapes, {"model_type": "siglip", "vision_config": sizes}, 0)
    (folder / "tokenizer.json").touch()
    return str(folder)


def _write_network(folder: Path, shapes: dict, config: dict, seed: int) -> str:
    shapes |= {name[:-6] + "bias": shape[:1] for name, shape in shapes.items() if name.endswith("weight")}
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    tensors = {name: rng.normal(size=shape) / np.prod(shape[1:]) ** 0.5 for name, shape in shapes.items()}
    save_file({name: tensor.astype(np.float32) for name, tensor in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)
