"""The two papers' models, on arrays alone. `docs/reference/papers.md` says where each equation is.

- `dictionary` and `nested`: the atoms and the tree of Li, Zhang, Zhou and Carin, "Nested Dictionary Learning".
- `factors`: Knowles and Ghahramani, "Nonparametric Bayesian Sparse Factor Models".

In each folder, `estimator.py` is the public class. To read a sampler, begin at `step` in its `chain.py`.
"""
