"""Tagging beside nearest neighbours and logistic regression; its calibration and scale; doubtful tags."""

import dataclasses
from pathlib import Path

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import pictree
from benchmarks import scores
from benchmarks.common import features_of, fresh_process, print_table, timed
from pictree._analysis.audit.review import doubtful_tags
from pictree._analysis.lexicon import index_words
from pictree._analysis.tags.tagger import fit_tagger, merit, suggest
from pictree._core.neighbours import nearest
from pictree._core.run import Run
from pictree._io.words.gather import WordChoice, gather

LARGE = """
import time
import numpy as np
from pictree._core.run import Run
from pictree._analysis.tags.tagger import fit_tagger

rng = np.random.default_rng(0)
subject = rng.integers(2000, size=100_000)
descriptors = rng.standard_normal((2000, 768), np.float32).astype(np.float16)[subject]
for rows in np.array_split(descriptors, 20):
    rows += rng.standard_normal(rows.shape, np.float32)
ids = np.c_[rng.integers(30_000, size=(2000, 4))[subject], rng.zipf(1.2, (100_000, 6)) % 30_000]
names = [f"w{word}" for word in range(30_000)]
words = [[names[word] for word in row] for row in ids.tolist()]
start = time.perf_counter()
tagger = fit_tagger(descriptors, words, 0, Run())
print(time.perf_counter() - start, len(tagger.vocabulary))
"""


def neighbours(known, truth, new):
    indices, cosines = nearest(known, 5, 1, new)
    return (truth[indices] * cosines[..., None]).sum(axis=1) / cosines.sum(axis=1, keepdims=True)


def logistic(known, truth, new):
    return expit(np.array([LogisticRegression(C=10).fit(known, has).decision_function(new) for has in truth.T]).T)


def compare(data, extracted, kind, top, share=1.0):
    """Fit on four fifths of aerial, `share` of them with words, and tag the rest. Returns the fitted contents."""
    run, found = Run(), extracted.found
    words = gather(found, WordChoice(data / "aerial" / f"{kind}.csv"), run).words
    held, fitted = np.arange(0, len(found), 5), np.flatnonzero(np.arange(len(found)) % 5)
    told = fitted[np.random.default_rng(0).random(len(fitted)) < share]
    given = {found[picture].path.name: words[picture] for picture in told}
    contents = pictree.fit([found[picture].path for picture in fitted], words=given, seed=0, name=False)._contents
    _, seconds = timed(lambda: fit_tagger(contents.view.descriptors, contents.pictures.words, 0, run))

    vocabulary, uses = index_words([words[picture] for picture in told])
    new = extracted.descriptors[held]
    everything = map(dict, suggest(contents, new, len(vocabulary), run))
    ours = np.array([[row[word] for word in vocabulary] for row in everything])
    truth = np.array([[word in words[picture] for word in vocabulary] for picture in held])
    due = [{"file": picture, "tags": ";".join(words[picture])} for picture in held]

    def f1(chosen):
        said = [{"file": picture, "word": word} for picture, row in zip(held, chosen, strict=True) for word in row]
        return "{word_f1:.3f} / {micro_f1:.3f}".format(**scores.tags(said, due))

    def best(scores):
        return np.array(vocabulary)[np.argsort(-scores, axis=1, kind="stable")[:, :top]]

    def row(name, chances, seconds, picked):
        shown = np.argsort(-chances, axis=1, kind="stable")[:, :10]
        stated, right = (np.take_along_axis(table, shown, axis=1).ravel() for table in (chances, truth))
        error = np.abs(np.bincount((stated.clip(0, 0.999) * 10).astype(int), stated - right)).sum() / len(stated)
        return [
            name,
            f1(picked),
            f1(best(chances)),
            float(np.square(chances - truth).sum(axis=1).mean()),
            error,
            seconds,
        ]

    rows = [
        row(
            "pictree",
            ours,
            seconds,
            [[word for word, _ in own] for own in suggest(contents, new, top, run, True)],
        )
    ]
    vectors = contents.tagger.space.embed(extracted.descriptors)
    for name, peer in (("5 nearest neighbours", neighbours), ("logistic regression", logistic)):
        chances, seconds = timed(lambda peer=peer: peer(vectors[told], uses.toarray(), vectors[held]))
        rows.append(row(name, chances, seconds, best(merit(chances, uses.sum(axis=0)))))
    print(f"Aerial's {kind} ({len(vocabulary)} words) on {len(told):,} pictures; top {top} for every fifth file.\n")
    picks = ["Word / micro F1, favouring rare words", "The most probable words"]
    print_table(["Method", *picks, "Squared error a picture", "Calibration error, top 10", "Seconds"], rows)
    return contents


def wrong_tags(contents):
    rng, vocabulary = np.random.default_rng(0), contents.tagger.vocabulary
    words, planted = list(contents.pictures.words), set()
    for picture in rng.choice(len(words), 50, replace=False).tolist():
        word = str(rng.choice([word for word in vocabulary if word not in words[picture]]))
        words[picture] = [*words[picture], word]
        planted.add((picture, word))
    tagger = fit_tagger(contents.view.descriptors, words, 0, Run())
    spoilt = dataclasses.replace(contents, tagger=tagger, pictures=dataclasses.replace(contents.pictures, words=words))
    doubted, seconds = timed(lambda: {doubt[:2] for doubt in doubtful_tags(spoilt, Run())})
    return [f"wrong tags among {sum(map(len, words)):,}", 50, len(doubted & planted), len(doubted - planted), seconds]


def main(data: Path) -> None:
    extracted = features_of(data, "aerial")
    contents = compare(data, extracted, "tags", 3)
    compare(data, extracted, "captions", 5)
    compare(data, extracted, "tags", 3, share=0.1)

    print_table(["Review", "Planted", "Of those, flagged", "Others flagged", "Seconds"], [wrong_tags(contents)])

    printed, _, megabytes = fresh_process(["-c", LARGE])
    seconds, words = printed.split()
    print_table(
        ["Synthetic pictures", "Words", "Seconds to fit", "Peak MB"], [["100,000", words, float(seconds), megabytes]]
    )
