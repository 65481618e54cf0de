"""The default sampler's second block: usage, levels, codes and atoms given the tree.

The tree's moves take one thread, so a draw of the codes runs beside them, and the tree takes it up some sweeps later.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from pictree._core.threads import Start
from pictree._records.shape import Shape
from pictree._samplers.dictionary.sampler import NodePrior, PatchSampler, Usage
from pictree._samplers.dictionary.usage_prior import draw_usage
from pictree._subjects.channels import usage_roots

_TRACED = "log_likelihood", "atoms", "noise"


@dataclass(frozen=True)
class Counts:
    """A draw of the codes as the tree sees it: patches by picture and level."""

    using: sparse.csr_array  # (pictures * L, atoms): those that use each atom
    patches: np.ndarray  # (pictures, L): all
    trace: dict[str, float]

    @classmethod
    def of(cls, usage: Usage) -> "Counts":
        traced = usage.log_likelihood, float(usage.atoms_in_use), usage.noise
        return cls(usage.counts, usage.patches, dict(zip(_TRACED, traced, strict=True)))

    def by(self, group: np.ndarray, groups: int) -> sparse.csr_array:
        """`using`, summed by the (pictures, L) `group` of each row."""
        rows = group.size
        return (
            sparse.csr_array((np.ones(rows, np.float32), (group.ravel(), np.arange(rows))), (groups, rows)) @ self.using
        )

    def roots(self) -> sparse.csr_array:
        pictures, levels = self.patches.shape
        return usage_roots(self.by(np.repeat(np.arange(pictures), levels), pictures), self.patches.sum(axis=1))

    def state(self) -> dict[str, np.ndarray]:
        using = {name: getattr(self.using, name) for name in ("data", "indices", "indptr")}
        return using | {"patches": self.patches, "trace": np.array(list(self.trace.values()))}

    @classmethod
    def restored(cls, state: Mapping[str, np.ndarray], atoms: int) -> "Counts":
        using = sparse.csr_array((state["data"], state["indices"], state["indptr"]), (state["patches"].size, atoms))
        return cls(using, np.array(state["patches"]), dict(zip(_TRACED, state["trace"].tolist(), strict=True)))


class CodeBlock:
    """`sampler` has been started, with the result `first`."""

    def __init__(self, sampler: PatchSampler, first: Usage, start: Start) -> None:
        self._sampler, self._start, self.counts = sampler, start, Counts.of(first)
        self._latest: Callable[[], Counts] = lambda: self.counts

    def take_up(self) -> None:
        """Wait for the draw that is under way, and make it the `counts`."""
        self.counts = self._latest()

    def begin(self, sweep: int, shape: Shape, rng: np.random.Generator) -> None:
        """Take up the last draw, and begin the next one."""
        self.take_up()
        self._latest = self._start(partial(self._draw, sweep, shape, rng))

    def state(self) -> dict[str, np.ndarray]:
        parts = {"seen.": self.counts.state(), "latest.": self._latest().state()}
        parts["dictionary."] = self._sampler.state()
        return {prefix + name: values for prefix, part in parts.items() for name, values in part.items()}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        def under(prefix: str) -> dict[str, np.ndarray]:
            return {name.removeprefix(prefix): values for name, values in state.items() if name.startswith(prefix)}

        self._sampler.restore(under("dictionary."))
        self.counts, latest = (Counts.restored(under(part), len(self._sampler.atoms)) for part in ("seen.", "latest."))
        self._latest = lambda: latest

    def _draw(self, sweep: int, shape: Shape, rng: np.random.Generator) -> Counts:
        return Counts.of(self._sampler.sweep(sweep, self._node_prior(shape, rng)))

    def _node_prior(self, shape: Shape, rng: np.random.Generator) -> NodePrior:
        """Draw each node's usage and each picture's mix of levels. A patch below a new path's end counts at the end."""
        nodes, paths = len(shape.parent), shape.paths()[shape.leaf]
        lengths = (paths >= 0).sum(axis=1)
        patches = self.counts.patches
        level = np.minimum(np.arange(patches.shape[1]), lengths[:, None] - 1)
        node = np.take_along_axis(paths, level, axis=1)
        at_level = np.zeros(paths.shape)
        np.add.at(at_level, (np.arange(len(paths))[:, None], level), patches)
        if patches.shape[1] == 1:  # no patch has left the root yet: start by sharing each picture out along its path
            at_level = np.where(paths >= 0, patches / lengths[:, None], 0.0)
            on = shape.totals(self.counts.by(shape.leaf, nodes).toarray() / (shape.depths()[:, None] + 1))
        else:
            on = self.counts.by(node, nodes).toarray()
        total = np.bincount(paths[paths >= 0], at_level[paths >= 0], nodes)
        return NodePrior(
            *draw_usage(on, total, self._sampler.settings, rng), paths, draw_log_mix(at_level, paths >= 0, rng)
        )


def draw_log_mix(at_level: np.ndarray, on_path: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each picture's mix of levels given its patches', under a flat Dirichlet prior over its path."""
    weights = rng.standard_gamma(1.0 + at_level) * on_path
    with np.errstate(divide="ignore"):
        return np.log(weights / weights.sum(axis=1, keepdims=True))
