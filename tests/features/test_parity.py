"""The published networks against transformers. These tests download them."""

import numpy as np
import pytest
from PIL import Image
from skimage import data

from pictree._core.run import Progress, Run
from pictree._features.networks import dinov2, siglip
from pictree._features.networks.weights import WeightsUnavailable
from pictree._io.cache import ArrayStore
from tests.features import samples

_REASON = "parity tests need PyTorch and transformers: python scripts/test.py --parity"
torch = pytest.importorskip("torch", reason=_REASON)
transformers = pytest.importorskip("transformers", reason=_REASON)

TEXTS = [
    "a photo of a cat",
    "A Red BARN, in snow!",
    "",
    "  spaces\tand\nlines ",
    "rock/paper <b>isn't</b> 3.5 t-shirts",
    "Straße in Köln, café ﬁn",
    "猫 🐈 кошка",
    "a very long text " * 40,
]


@pytest.fixture(autouse=True)
def _no_graphs_on_disk(monkeypatch):
    monkeypatch.setattr(ArrayStore, "put", lambda self, key, arrays: None)


def folder_of(release):
    try:
        return release.locate(None, Progress())
    except WeightsUnavailable as error:
        pytest.skip(str(error))


def published_part(kind, release):
    """From the hub, as pictree itself does not fetch these files."""
    return kind.from_pretrained(release.repository, revision=release.revision)


def cosines(ours, theirs):
    return (ours * theirs).sum(axis=-1) / np.linalg.norm(ours, axis=-1) / np.linalg.norm(theirs, axis=-1)


@pytest.mark.parametrize("size", [168, 98])
def test_dinov2_matches_transformers(size):
    folder, cat = folder_of(dinov2.RELEASE), Image.fromarray(data.chelsea())
    published = published_part(transformers.BitImageProcessorPil, dinov2.RELEASE)
    square = cat.resize((size, size), Image.Resampling.BICUBIC)
    pixels = published(square, do_resize=False, do_center_crop=False, return_tensors="pt")
    with torch.inference_mode():
        tokens = transformers.AutoModel.from_pretrained(folder)(**pixels).last_hidden_state[0].numpy()
    theirs = np.vstack([tokens[0], tokens[1:].mean(axis=0), tokens[1:]])
    assert np.abs(samples.tokens(None, size, "float32", cat) - theirs).max() < 4e-4
    quick = samples.tokens(None, size, "int8", cat)
    assert cosines(quick, theirs)[:2].min() > 0.99 and cosines(quick, theirs).mean() > 0.99


def test_siglip_tokenises_and_pads_as_transformers_does():
    pytest.importorskip("sentencepiece", reason=_REASON)
    folder_of(siglip.RELEASE)
    published = published_part(transformers.SiglipTokenizer, siglip.RELEASE)
    theirs = published(TEXTS, padding="max_length", truncation=True)["input_ids"]
    assert siglip.Siglip(None, Run()).tokenize(TEXTS).tolist() == theirs


def test_siglip_matches_transformers():
    folder, cat = folder_of(siglip.RELEASE), Image.fromarray(data.chelsea())
    pixels = published_part(transformers.SiglipImageProcessorPil, siglip.RELEASE)(cat, return_tensors="pt")
    ids = torch.from_numpy(siglip.Siglip(None, Run()).tokenize(TEXTS[:2]))
    with torch.inference_mode():
        output = transformers.AutoModel.from_pretrained(folder)(input_ids=ids, **pixels)
    theirs = np.vstack([output.image_embeds.numpy(), output.text_embeds.numpy()])

    ours = siglip.Siglip(folder, Run(device="cpu"), "float32")
    exact = np.vstack([ours.embed_pictures([cat]), ours.embed_texts(TEXTS[:2])])
    assert np.abs(exact - theirs).max() < 1e-5

    ours = siglip.Siglip(None, Run(jobs=2, device="cpu"))
    quick = np.vstack([ours.embed_pictures([cat]), ours.embed_texts(TEXTS[:2])])
    assert cosines(quick, theirs).min() > 0.99
    assert np.array_equal(ours.embed_texts(TEXTS[1:2]), quick[2:])
    assert ours.embed_texts([]).shape == (0, 768)
