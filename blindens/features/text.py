"""Raw text as numbers, in one of three styles.

- "svd" is TF-IDF, reduced to `DIMENSIONS` and scaled to unit length.
- "lda" is the shares of that many topics, as in the CLA paper, or of fewer on a small corpus. The
  topics come from Gibbs sampling, which is slow. A text's shares then come from variational
  updates, so that they depend on no other text.
- "counts" is the counts of the commonest words. It leaves out English stop words, as "lda" does.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np
import pandas as pd
from jaxtyping import Float

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Style = Literal["svd", "lda", "counts"]

DIMENSIONS = 200
MOST_WORDS = {"svd": 20_000, "lda": 10_000, "counts": 2_000}
MOST_TEXTS = 20_000  # a sample of this size settles the words and their directions
GIBBS_SWEEPS = 300

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # in these scripts a character is a word
_WORD = f"[{_UNSPACED}]|[^\\W{_UNSPACED}]{{2,}}"


class TextBlock(TypedDict, total=False):
    """How words are found and counted, and what the style makes of the counts."""

    columns: list[str]
    style: Style
    pattern: str
    words: list[str]
    # svd
    idf: Float[np.ndarray, " W"]
    directions: Float[np.ndarray, "W F"]
    mean: Float[np.ndarray, " F"]
    scale: Float[np.ndarray, " 1"]
    # lda
    topics: Float[np.ndarray, "F W"]
    exact: Callable[["csr_matrix"], np.ndarray]  # a topic model's transform, during the fit


def is_prose(cells: pd.Series, distinct: int) -> bool:
    """Whether cells are texts, as opposed to the names of categories, ids or paths."""
    sample = cells.iloc[:: 1 + len(cells) // 1000].astype(object)
    words = sample.str.count(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+").mean()
    return distinct > 1 and (words >= 8 or (words >= 1.5 and distinct > min(100, len(cells) / 2)))


def fit(
    table: pd.DataFrame,
    note: Callable[[str], None],
    style: Style,
    seed: int,
    topic_model: Callable[..., TextBlock] | None = None,
    *,
    scaled: bool = True,
) -> TextBlock | None:
    """The vocabulary, and the map from its counts to features. Columns are read as one text."""
    texts = _joined(table)
    if len(texts) > MOST_TEXTS:
        texts = np.random.default_rng(seed).choice(texts, MOST_TEXTS, replace=False)
    counter = _counter(
        token_pattern=_WORD,
        min_df=2 if len(texts) >= 20 else 1,
        max_features=MOST_WORDS[style],
        stop_words=None if style == "svd" else "english",
    )
    try:
        counts = counter.fit_transform(texts)
    except ValueError:
        note(f"Left out the text in {', '.join(table.columns)}: the items have no word in common.")
        return None
    words = counter.get_feature_names_out().tolist()
    block = TextBlock(columns=list(table), style=style, pattern=_WORD, words=words)
    if style == "svd":
        block |= _fit_svd(counts, seed)
        return block if scaled else block | {"scale": np.ones(1, np.float32)}
    if style == "lda":
        topics = int(np.clip(min(counts.shape) // 4, 2, DIMENSIONS))
        return block | (topic_model or _fit_lda)(counts, topics, seed)
    return block


def transform(block: TextBlock, table: pd.DataFrame) -> np.ndarray:
    """A row per text."""
    counter = _counter(token_pattern=block["pattern"], vocabulary=block["words"])
    counts = counter.transform(_joined(table[block["columns"]]))
    if block["style"] == "counts":
        return counts.toarray()
    if block["style"] == "lda":
        exact = block.get("exact")
        return exact(counts.astype(float)) if exact else _topics(counts, block["topics"])
    reduced = _reduced(counts, block["idf"], block["directions"])
    return np.where(counts.getnnz(1)[:, None] > 0, (reduced - block["mean"]) / block["scale"], 0)


def _joined(table: pd.DataFrame) -> np.ndarray:
    rows = table.astype(object).where(table.notna(), "").itertuples(index=False)
    return np.array([" ".join(map(str, row)) for row in rows], object)


def _counter(**options: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(dtype=np.float32, **options)


def _reduced(counts: "csr_matrix", idf: np.ndarray, directions: np.ndarray) -> np.ndarray:
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.preprocessing import normalize

    tf_idf = TfidfTransformer(sublinear_tf=True)
    tf_idf.idf_ = idf
    return normalize(tf_idf.transform(counts) @ directions)


def _fit_svd(counts: "csr_matrix", seed: int) -> TextBlock:
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.utils.extmath import randomized_svd

    tf_idf, rank = TfidfTransformer(sublinear_tf=True), min(DIMENSIONS, *counts.shape)
    directions = randomized_svd(tf_idf.fit_transform(counts), rank, random_state=seed)[2].T.copy()
    reduced = _reduced(counts, tf_idf.idf_, directions)
    scale = np.full(1, np.sqrt(reduced.var(0).mean()) + 1e-6, np.float32)
    return TextBlock(idf=tf_idf.idf_, directions=directions, mean=reduced.mean(0), scale=scale)


def _fit_lda(counts: "csr_matrix", count: int, seed: int) -> TextBlock:
    """Collapsed Gibbs sampling. Variational Bayes finds far worse topics in short texts."""
    from tomotopy import LDAModel

    model = LDAModel(k=count, seed=seed)
    for text in counts[counts.getnnz(1) > 0]:
        model.add_doc(np.repeat(text.indices, text.data.astype(int)).astype(str).tolist())
    model.train(GIBBS_SWEEPS, workers=1)  # more workers would make the result vary
    topics = np.array([model.get_topic_word_dist(k) for k in range(model.k)])
    return TextBlock(topics=topics[:, np.argsort([int(word) for word in model.used_vocabs])])


def _topics(counts: "csr_matrix", topics: np.ndarray) -> np.ndarray:
    """Each text's shares of fixed topics, by the variational updates of Blei et al. (2003)."""
    from scipy.special import digamma

    shares = np.ones((counts.shape[0], len(topics)))
    for gamma, text in zip(shares, counts, strict=True):
        of_words = topics[:, text.indices]
        for _ in range(100):
            before, theta = gamma.copy(), np.exp(digamma(gamma) - digamma(gamma.sum()))
            explained = of_words @ (text.data / (theta @ of_words + np.finfo(float).eps))
            gamma[:] = 1 / len(topics) + theta * explained
            if np.abs(gamma - before).mean() < 1e-3:
                break
    return shares / shares.sum(1, keepdims=True)
