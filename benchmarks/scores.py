"""Every score of the benchmarks. A table is a data frame or a list of rows, such as pictree's exports and the truth."""

from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn import metrics

READER = "Xenova/all-MiniLM-L6-v2"  # a text model that pictree does not use
_EDGES = ("x", "y", "left", "top", "right", "bottom")


def _frame(table):
    return pd.DataFrame(table).fillna("")


def _beside(table, truth):
    """The rows of `table` in the order of the files of `truth`, and `truth`."""
    truth = _frame(truth)
    return _frame(table).set_index("file").loc[truth.file].reset_index(), truth


def _steps(path):
    return tuple(step for step in str(path).split("/") if step)


def _f1(said, due):
    return 2 * np.sum(said & due) / (np.sum(said) + np.sum(due))


def _tag_table(truth, column="tags"):
    """A column of True and False for each tag, by file."""
    return (
        _frame(truth).set_index("file")[column].str.casefold().str.get_dummies(";").drop(columns="", errors="ignore")
        > 0
    )


def _counts_by_node(paths, labels):
    """How many pictures of each label lie at or below each node, which is known by its path."""
    pairs = Counter((p[:depth], label) for p, label in zip(paths, labels, strict=True) for depth in range(len(p) + 1))
    nodes = list(dict.fromkeys(node for node, _ in pairs))
    kinds = list(dict.fromkeys(labels))
    return nodes, kinds, np.array([[pairs[node, kind] for kind in kinds] for node in nodes], float)


def tree_scores(paths, labels):
    """The AMI of the best level, and dendrogram purity: a label's share in the smallest node that holds two of it."""
    nodes, _, counts = _counts_by_node(paths, list(labels))
    pairs = counts * (counts - 1) / 2
    meeting, row_of, children = pairs.copy(), {node: row for row, node in enumerate(nodes)}, Counter()
    for row, node in enumerate(nodes[1:], 1):
        meeting[row_of[node[:-1]]] -= pairs[row]
        children[node[:-1]] += 1
    depth, sizes = max(map(len, paths)), list(Counter(paths).values())
    cuts = ([str(path[:level]) for path in paths] for level in range(1, depth + 1))
    return {
        "ami": max((metrics.adjusted_mutual_info_score(labels, cut) for cut in cuts), default=0.0),
        "purity": (meeting * counts / counts.sum(axis=1, keepdims=True)).sum() / pairs[0].sum(),
        "depth": depth,
        "most_children": max(children.values(), default=0),
        "leaves": len(sizes),
        "median_leaf": float(np.median(sizes)),
    }


def tree(export, truth):
    export, truth = _beside(export, truth)
    return tree_scores([_steps(path) for path in export.path], truth.label)


def calibration_error(right, chances):
    """How far the stated probability is from the share that is right, averaged over its tenths."""
    gaps = (np.asarray(right, float) - chances)[np.argsort(chances)]
    return float(np.mean([abs(tenth.mean()) for tenth in np.array_split(gaps, 10)]))


def subjects(export, truth):
    """A picture is right if it has the commonest label of its subject."""
    export, truth = _beside(export, truth)
    commonest = truth.label.groupby(export.subject).transform(lambda own: Counter(own).most_common(1)[0][0])
    right, chances = (commonest == truth.label).to_numpy(), export.subject_probability.to_numpy(float)
    return {
        "ami": metrics.adjusted_mutual_info_score(truth.label, export.subject),
        "ari": metrics.adjusted_rand_score(truth.label, export.subject),
        "subjects": export.subject.nunique(),
        "probability_auc": 1.0 if right.all() else metrics.roc_auc_score(right, chances),
        "calibration_error": calibration_error(right, chances),
    }


def labelling(export, truth):
    export, truth = _beside(export, truth)
    right = (export.label.str.casefold() == truth.label.str.casefold()).to_numpy()
    chances = export.label_probability.to_numpy(float)
    return {"accuracy": right.mean(), "calibration_error": calibration_error(right, chances)}


def audit(findings, truth):
    """The F1 of each kind of planted fault."""
    found = {(row.file, row.issue) for row in _frame(findings).itertuples()}
    said = Counter(issue for _, issue in found)
    return {
        issue: 2 * sum((file, issue) in found for file in own.file) / (said[issue] + len(own))
        for issue, own in _frame(truth).groupby("issue")
    }


def tags(predicted, truth):
    """The F1 of the words' mean precision and mean recall, and that of all decisions together."""
    predicted = _frame(predicted)
    said = pd.crosstab(predicted.file, predicted.word.str.casefold()) > 0
    due = _tag_table(truth).loc[said.index]
    due = due.loc[:, due.any()]
    asked = said.reindex(columns=due.columns, fill_value=False)
    hits = (asked & due).sum()
    precision, recall = (hits / asked.sum().clip(lower=1)).mean(), (hits / due.sum()).mean()
    return {
        "word_f1": 2 * precision * recall / max(precision + recall, 1e-12),
        "micro_f1": 2 * hits.sum() / (said.sum().sum() + due.sum().sum()),
    }


def presence(export, truth):
    """Each tag of 20 pictures or more picks its attribute on half of the pictures, and is correlated on the rest."""
    strengths, due = _frame(export).set_index("file").sort_index().astype(float), _tag_table(truth)
    due = due.loc[strengths.index, due.sum() >= 20].to_numpy(float)
    has = np.hstack([strengths > 0, strengths < 0]).astype(float)

    def correlations(half):
        first, second = ((part[half::2] - part[half::2].mean(axis=0)).T for part in (has, due))
        return metrics.pairwise.cosine_similarity(first, second)

    chosen = correlations(0).argmax(axis=0)
    return {
        "correlation": correlations(1)[chosen, np.arange(len(chosen))].mean(),
        "attributes": strengths.shape[1],
        "per_picture": has.sum(axis=1).mean(),
    }


def regions(export, truth):
    """The patches below the root, against the box that was pasted into a collage."""
    patches = _frame(export).merge(_frame(truth), on="file")
    x, y, left, top, right, bottom = (patches[edge].astype(float) for edge in _EDGES)
    own, inside = patches.depth.astype(int) > 0, x.between(left, right) & y.between(top, bottom)
    areas = pd.DataFrame({"own": own, "inside": inside, "both": own & inside, "either": own | inside})
    areas = areas.groupby(patches.file).mean()
    return {"overlap": (areas.both / areas.either).mean(), "area_correlation": areas.own.corr(areas.inside)}


def outlines(export, instances):
    """How well `evidence` ranks the patches on outlined objects, where those cover 10% to 60% of a picture.

    A blob in the middle would do well on `auc`, so `auc_at_one_place` compares pictures at each of 8 x 8 places.
    """
    by_file = dict(list(_frame(export).astype(dict.fromkeys(("x", "y", "evidence"), float)).groupby("file")))
    rings = pd.DataFrame(instances["annotations"]).groupby("image_id").segmentation.sum()
    judged = []
    for image in instances["images"]:
        mask = Image.new("F", (image["width"], image["height"]))
        for ring in rings.get(image["id"], []):
            ImageDraw.Draw(mask).polygon(ring, fill=1)
        if 0.1 <= np.mean(mask) <= 0.6:
            own = by_file[image["file_name"]]
            across, down = own.x.nunique(), own.y.nunique()
            cover = np.asarray(mask.resize((across, down), Image.Resampling.BOX))
            inside = cover[(own.y * down).astype(int), (own.x * across).astype(int)] >= 0.5
            place = 8 * (8 * own.y).astype(int) + (8 * own.x).astype(int)
            judged.append(own.assign(inside=inside, standing=own.evidence.rank(pct=True), place=place))
    judged = [own for own in judged if own.inside.any()]
    places = [at for _, at in pd.concat(judged).groupby("place") if min(at.inside.sum(), (~at.inside).sum()) >= 5]
    auc, at_one_place = (np.mean([metrics.roc_auc_score(p.inside, p.standing) for p in ps]) for ps in (judged, places))
    return {"auc": auc, "auc_at_one_place": at_one_place, "pictures": len(judged)}


@cache
def _reader():
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(READER, "tokenizer.json"))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # a step that came with 1.0
    return tokenizer, onnxruntime.InferenceSession(hf_hub_download(READER, "onnx/model.onnx"))


@cache
def meaning(text):
    """A unit vector. Punctuation other than commas and ampersands, such as a guess's question mark, is left out."""
    tokenizer, network = _reader()
    tokens = tokenizer.encode("".join(c if c.isalnum() or c in ",&" else " " for c in text)).ids
    ids = np.array([[token for token in tokens if token]])  # 0 is padding
    given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    total = network.run(None, given)[0].sum(axis=(0, 1))
    return total / np.linalg.norm(total)


def _likeness(texts, others):
    return (np.array([meaning(text) for text in texts]) @ np.array([meaning(text) for text in others]).T).round(5)


def _node_names(nodes):
    return {str(row.node): row.name for row in _frame(nodes).itertuples()}


def _first_captions(captions):
    return _frame(captions).groupby("file").caption.first()


def _ranks(places):
    return {"first": np.mean(np.equal(places, 1)), "among_ten": np.mean(np.less_equal(places, 10))}


def names(export, nodes, truth):
    """For each column of labels: the F1 of the node whose name is most like a class, and that of its best node."""
    export, truth = _beside(export, truth)
    paths, name_of, scores = [_steps(path) for path in export.path], _node_names(nodes), {}
    for column in truth.columns.drop("file"):
        groups, kinds, counts = _counts_by_node(paths, list(truth[column]))
        largest_first = np.argsort(-counts.sum(axis=1), kind="stable")[1:]
        f1 = (2 * counts / (counts.sum(axis=1, keepdims=True) + counts[0]))[largest_first]
        if sought := [at for at, kind in enumerate(kinds) if kind and counts[0, at] >= 5]:
            opened = _likeness([name_of[groups[row][-1]] for row in largest_first], [kinds[at] for at in sought])
            scores[column] = f1[opened.argmax(axis=0), sought].mean()
            scores[f"{column}_best"] = f1[:, sought].max(axis=0).mean()
    return scores


def reader(export, nodes, captions):
    """How often a picture is in the subject whose name is most like its caption.

    `best` is the same with the other pictures' captions in place of the names.
    """
    subject, said = _frame(export).set_index("file").subject.astype(str), _first_captions(captions)
    order, name_of = [node for node, _ in Counter(subject).most_common()], _node_names(nodes)
    home = subject[said.index].map(order.index).to_numpy()
    found = np.mean(_likeness(said, [name_of[node] for node in order]).argmax(axis=1) == home)
    texts = np.array([meaning(text) for text in said])
    sums = np.array([texts[home == at].sum(axis=0) for at in range(len(order))])
    right = []
    for text, own in zip(texts, home, strict=True):
        others = sums - np.outer(np.arange(len(order)) == own, text)
        right.append((others @ text / np.linalg.norm(others, axis=1).clip(1e-3)).argmax() == own)
    return {"found": found, "best": np.mean(right), "share_of_best": found / np.mean(right)}


def keywords(export, captions):
    """Where a caption ranks its own picture, when pictures are known only by their first eight keywords."""
    said, words = _first_captions(captions), _frame(export).groupby("file").word.agg(list)
    lists = [words.get(file, []) for file in said.index]
    likeness = _likeness(said, [", ".join(own[:8]) for own in lists])
    places = (likeness >= likeness.diagonal()[:, None]).sum(axis=1)
    return _ranks(places) | {"per_picture": np.mean([len(own) for own in lists])}


def _searched(model, text):
    return model.search(text, top=len(model)).set_index("file").score


def search(model, truth):
    """Over the tags of five pictures or more. A picture in which the thing is `small` is left out."""
    due, results = _tag_table(truth), []
    small = _tag_table(truth, "small") if "small" in _frame(truth) else {}
    for word in due.columns[due.sum() >= 5]:
        wanted = due[word][~small[word]] if word in small else due[word]
        score = _searched(model, word).reindex(wanted.index, fill_value=0.0)
        results.append((metrics.average_precision_score(wanted, score), _f1(score >= 0.5, wanted)))
    precision, f1 = np.mean(results, axis=0)
    return {"average_precision": precision, "f1": f1, "queries": len(results)}


def recall(model, captions):
    """Where a search for a picture's caption ranks that picture, for the first 300."""
    scores = ((file, _searched(model, text)) for file, text in _first_captions(captions)[:300].items())
    return _ranks([(score >= score[file]).sum() if file in score else len(model) for file, score in scores])
