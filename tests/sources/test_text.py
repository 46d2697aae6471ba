import re
from functools import cache

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from whydrift.sources.encoders.text import TextEncoder

PIECES = ["refund", "Late", "parcel", "zebra", "é", "7", "a@b.c", "x://y", " ", " ", "\n", "\t", ",", "!", "_", "語"]


@cache
def encoder():
    """Both halves of its sample know `refund`, `late` and `parcel`, and no other word."""
    return TextEncoder.fit("review", [f"{['refund', 'late parcel', 'late'][at % 3]} once{at}" for at in range(200)])


def words_of(text):
    without_addresses = re.sub(r"\S+(@|://)\S+", " ", text.lower())
    return re.findall(r"[^\W_語]+|語", without_addresses)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=6))
def test_novelty_is_the_share_of_unfamiliar_words(texts):
    def novelty(text):
        unfamiliar = [word not in ("refund", "late", "parcel") for word in words_of(text)]
        return np.mean(unfamiliar or 1) if text.strip() else np.nan

    np.testing.assert_allclose(encoder().encode(pa.array(texts, pa.string()))[2], list(map(novelty, texts)), atol=1e-12)


def test_a_topic_goes_by_the_words_whatever_surrounds_them():
    groups = encoder().encode(pa.array(["REFUND!", "(refund)", "parcel,late", "zebra", "?!", " n/a "]))[0]
    names = [encoder().group_names[at] if at >= 0 else None for at in groups]
    assert names[:2] == ["about refund"] * 2 and "parcel" in names[2]
    assert names[3:] == ["of no topic", "of no topic", None]
