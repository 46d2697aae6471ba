"""A text as its topic, its length and its novelty, which is the share of its words that the reference seldom had.

Topics come from a non-negative factorisation of TF-IDF weights. Words are kept as hashes, but for those that name one.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, hstack

from whydrift.base.caching import cached_property
from whydrift.base.rows import hash_text
from whydrift.errors import WhydriftError
from whydrift.monitor import limits
from whydrift.sources.values import NULL_WORDS, is_list, is_word, only, to_text

TOPICS, TOPIC_WORDS, NAMING_WORDS = 12, 5_000, 3
SHARED_BY = 20  # distinct texts: a rarer word could be one person's, and is never shown
FAMILIAR_FROM = 3  # texts of the other half
NO_TOPIC = "of no topic"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"  # in these scripts each character counts as a word
_SAMPLE_TEXTS = 10_000


def read_texts(stored: pa.Array) -> pa.Array:
    """Null where it is blank, since some formats cannot tell the two apart. A list is read as its items."""
    if is_list(stored.type) and not pa.types.is_nested(stored.type.value_type):
        stored = pc.binary_join(stored.cast(pa.list_(pa.string())), " ")
    trimmed = pc.utf8_trim_whitespace(text := to_text(stored))
    blank = is_word(pc.utf8_slice_codeunits(trimmed, 0, max(map(len, NULL_WORDS)) + 1), NULL_WORDS)
    return only(text, ~blank) if blank.any() else text


def _openings(texts: pa.Array) -> pa.Array:
    is_short = (pc.max(pc.binary_length(texts)).as_py() or 0) <= limits.TEXT_CHARACTERS  # bytes are quicker to count
    return texts if is_short else pc.utf8_slice_codeunits(texts, 0, limits.TEXT_CHARACTERS)


def _split(texts: pa.Array) -> tuple[csr_array, pa.Array]:
    """Texts × the distinct pieces between their spaces, as counts; and those pieces."""
    lists = pc.ascii_split_whitespace(texts)
    pieces = lists.flatten().dictionary_encode()
    codes, shape = pieces.indices.to_numpy(), (len(texts), len(pieces.dictionary))
    return csr_array((np.ones(len(codes)), codes, lists.offsets.to_numpy()), shape), pieces.dictionary


@dataclass(frozen=True)
class _Words:
    """Texts are cut into tokens at their spaces first, so that only the distinct tokens need the slow rules."""

    tokens: csr_array  # texts × tokens
    parts: csr_array  # tokens × words
    words: pa.Array  # the first is the empty one, which stands for a text that has no other

    @classmethod
    def of(cls, texts: pa.Array) -> "_Words":
        tokens, distinct = _split(texts)
        plain = pc.replace_substring_regex(pc.utf8_lower(distinct), r"\S+(@|://)\S+", " ")  # addresses
        plain = pc.replace_substring_regex(pc.replace_substring_regex(plain, r"[^\pL\pM\pN ]+", " "), UNSPACED, r" \0 ")
        parts, words = _split(pa.concat_arrays([pa.array([""]), plain]))
        parts.data[parts.indices == 0] = 0
        return cls(tokens, parts[1:], words)

    def sums(self, by_word: np.ndarray) -> np.ndarray:
        """From words × figures to texts × figures. Each sum follows the text's own order, whatever its block."""
        return self.tokens @ (self.parts @ by_word)

    @cached_property
    def counts(self) -> np.ndarray:
        return self.sums(np.ones(len(self.words)))

    def held(self) -> csr_array:
        """Texts × words: 1 where the text has the word."""
        return (hstack([csr_array(self.counts[:, None] == 0), (self.tokens @ self.parts)[:, 1:]], "csr") > 0) * 1.0


def _places(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Among ascending keys, or after the last for one that is not there."""
    places = keys.searchsorted(wanted)
    return np.where(np.append(keys, np.uint64(0))[places] == wanted, places, len(keys))


@dataclass(frozen=True)
class TextEncoder:
    block_rows: ClassVar[int] = 16_384  # enough for most tokens to repeat
    words: np.ndarray  # hashes, ascending
    familiar: np.ndarray  # words × halves: whether that half's texts had it often enough
    topic_words: np.ndarray
    weights: np.ndarray  # topic words × topics
    topics: np.ndarray  # their names

    @staticmethod
    def usable(name: str, stored: pa.Array) -> tuple[np.ndarray, list[str]]:
        """The texts that could be learnt from, and a hash of each."""
        texts = _openings(read_texts(stored).drop_null())
        return hash_text(texts), texts.to_pylist()

    @staticmethod
    def sample_size(first: list[str]) -> int:
        return _SAMPLE_TEXTS

    @classmethod
    def fit(cls, name: str, sample: list[str]) -> "TextEncoder":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        if not sample:
            raise WhydriftError(f"`{name}` is empty in the reference. Remove it, or choose days that have it.")
        split = _Words.of(texts := pa.array(sample, pa.string()))
        holds, words = split.held(), split.words
        by_half = holds.T @ np.eye(2)[hash_text(texts) % 2]
        keys, counts, spelt = hash_text(words), by_half.sum(axis=1), words.to_numpy(zero_copy_only=False)
        telling = [word not in ENGLISH_STOP_WORDS and any(map(str.isalpha, word)) for word in spelt]
        telling &= (counts >= SHARED_BY) & (pc.binary_length(words).to_numpy() > 1)
        order = np.argsort(keys)
        known = order[(by_half >= FAMILIAR_FROM).any(axis=1)[order]]
        commonest = np.argsort(-(counts * telling)[order], kind="stable")[: min(TOPIC_WORDS, telling.sum())]
        topical = order[np.sort(commonest)]
        weights, topics = _topics(holds[:, topical], spelt[topical])
        return cls(keys[known], by_half[known] >= FAMILIAR_FROM, keys[topical], weights, np.array(topics, str))

    @property
    def group_names(self) -> list[str]:
        return [NO_TOPIC, *self.topics.tolist()]

    def encode(self, stored: pa.Array) -> tuple[np.ndarray, ...]:
        """Each row's place in `group_names`, or -1 for null; its length; and its novelty."""
        texts = read_texts(stored)
        known, openings = texts.is_valid().to_numpy(zero_copy_only=False), _openings(texts.fill_null(""))
        split, other_half = _Words.of(openings), 1 - (hash_text(openings) % 2).astype(int)
        keys, rows = hash_text(split.words), np.arange(len(texts))
        familiar = np.vstack([self.familiar, [False, False]])[_places(self.words, keys)]
        counted = np.where(split.counts, split.sums(familiar * 1.0)[rows, other_half], familiar[0, other_half])
        novelty = 1 - counted / split.counts.clip(1)
        # A word of no topic weighs nothing, and the first column is for a text that has no other.
        fits = split.sums(np.pad(self.weights, [(0, 1), (1, 0)])[_places(self.topic_words, keys)])
        lengths = pc.utf8_length(texts).cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(known, fits.argmax(axis=1), -1), lengths, np.where(known, novelty, np.nan)


def _topics(holds: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """From which texts hold which words: each word's weight in each topic, and the topics' names."""
    import warnings

    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.feature_extraction.text import TfidfTransformer

    if not len(words):
        return np.zeros((0, 0)), []
    tf_idf = TfidfTransformer().fit(holds)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the last digits name no topic
        factors = NMF(min(TOPICS, len(words)), init="nndsvd", max_iter=100, random_state=0).fit(tf_idf.transform(holds))
    topics = factors.components_[factors.components_.any(axis=1)]
    leading = [(topic, np.argsort(-topic, kind="stable")[:NAMING_WORDS]) for topic in topics]
    names = ["about " + ", ".join(words[top[topic[top] > topic.max() / 10]]) for topic, top in leading]
    return (topics / np.linalg.norm(topics, axis=1, keepdims=True) * tf_idf.idf_).T, names
