"""What people run in place of pictree, as whole programs: python -m benchmarks.peers hdbscan|evoc|siglip SOURCE."""

import sys
from pathlib import Path

import numpy as np


def by_pytorch(folder: Path, network: str = "DINOv2") -> np.ndarray:
    from benchmarks.features import by_transformers
    from pictree._io.pictures.discover import discover

    return by_transformers(network)([picture.path.read_bytes() for picture in discover(folder)])


def hdbscan(vectors: np.ndarray, seed: int | None = None) -> np.ndarray:
    """A seed holds UMAP to one thread, so timed runs give none."""
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    points = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed)
    return HDBSCAN(min_cluster_size=10, copy=True).fit_predict(points.fit_transform(vectors))


def evoc(vectors: np.ndarray, seed: int | None = None) -> np.ndarray:
    from evoc import EVoC

    return EVoC(random_state=seed).fit_predict(vectors)


if __name__ == "__main__":
    method, source = sys.argv[1], Path(sys.argv[2])
    if method == "siglip":
        print(len(by_pytorch(source, "SigLIP")))
    else:
        vectors = by_pytorch(source) if source.is_dir() else np.load(source)
        print(len(set({"hdbscan": hdbscan, "evoc": evoc}[method](vectors.astype(np.float32)))))
