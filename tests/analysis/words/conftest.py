import pytest


@pytest.fixture(autouse=True)
def no_labels(monkeypatch):
    """The trees here are put together by hand, and have no neighbours to spread labels over."""
    monkeypatch.setattr("pictree._app.refresh.with_labels", lambda contents: contents)
