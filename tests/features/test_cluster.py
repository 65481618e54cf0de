import os
import shutil
import socket
from contextlib import contextmanager

import numpy as np
import pytest

from pictree._core.cluster import connect
from pictree._core.errors import PictreeError
from pictree._core.run import Progress, Run
from pictree._features.describer import Describer
from pictree._features.extract import extract
from pictree._features.networks.siglip import Siglip
from pictree._records.features import FeatureSettings
from tests.cluster import running_cluster
from tests.features.samples import everything, write_pictures, write_tiny_dinov2, write_tiny_siglip


def test_a_cluster_gives_the_same_features_and_survives_a_lost_worker(tmp_path, cache, monkeypatch):
    found = write_pictures(tmp_path / "pictures", 150)
    found[5].path.write_bytes(found[5].path.read_bytes()[:200])
    settings = FeatureSettings(weights=write_tiny_dinov2(tmp_path / "weights"), size=56, precision="float32")
    here = extract(found, settings, Run())
    expected = everything(here)
    shutil.rmtree(cache)
    extract(found[10:14], settings, Run())
    naming = Siglip(write_tiny_siglip(tmp_path / "siglip"), Run())
    files = [(number, picture.path.read_bytes()) for number, picture in enumerate(found[:12])]
    expected_vectors = list(naming.embed_files(files, Run()))
    for reader in (Describer, Siglip):
        monkeypatch.setattr(reader, "__call__", lambda self, data: pytest.fail("described on the client"))

    with monkeypatch.context() as patch, running_cluster_with_own_cache(tmp_path, patch) as cluster:
        done = []

        class Saboteur(Progress):
            @contextmanager
            def task(self, label, total):
                def advance(steps):
                    done.append(steps)
                    if len(done) == 20:
                        cluster.kill("worker-0")

                yield advance

        there = extract(found, settings, Run(client=cluster.client, progress=Saboteur()))
        assert sum(done) == 150
        assert there.skipped == here.skipped != []
        assert everything(there) == expected
        assert list(cluster.client.run(os.getenv, "ORT_DISABLE_TELEMETRY").values()) == ["1"]

        vectors = list(naming.embed_files(files, Run(client=cluster.client)))
        assert [label for label, _ in vectors] == list(range(12)) and isinstance(vectors[5][1], str)
        assert all(np.array_equal(one, other) for (_, one), (_, other) in zip(vectors, expected_vectors, strict=True))

        (tmp_path / "weights" / "config.json").write_text('{"model_type": "vit"}')
        with pytest.raises(PictreeError, match=r"On a Dask worker: .* type vit"):
            extract(found[:2], settings, Run(client=cluster.client))


@pytest.mark.parametrize(("authority", "message"), [(None, "needs certificates"), ("gone.pem", "Cannot load")])
def test_a_tls_scheduler_without_certificates_is_told_what_to_set(authority, message):
    config = pytest.importorskip("dask.config")
    files = {"distributed.comm.tls.ca-file": authority, "distributed.comm.tls.client.cert": authority}
    with socket.create_server(("127.0.0.1", 0)) as server, config.set(files):
        address = f"tls://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(PictreeError, match=f"{message}.*TLS__CA_FILE"), connect(address):
            pass


@contextmanager
def running_cluster_with_own_cache(tmp_path, patch):
    patch.setenv("ORT_DISABLE_TELEMETRY", "0")
    patch.setenv("PICTREE_CACHE", str(tmp_path / "workers' cache"))
    with running_cluster(tmp_path) as cluster:
        patch.undo()
        yield cluster
