import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from whydrift.base.rows import hash_text


def split_mix(value):
    value = (value + 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        value = (value ^ value >> shift) * factor % 2**64
    return value ^ value >> 31


def one_hash(text):
    """Stored references hold these, so the formula must not change."""
    key = split_mix(len(spelt := text.encode()))
    for start in range(0, max(len(spelt), 1), 8):
        key = split_mix(key ^ int.from_bytes(spelt[start : start + 8], "little"))
    return key


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=30) | st.sampled_from(["", "8 bytes.", "sixteen bytes..."])), st.integers(0, 3))
def test_a_texts_hash_is_its_own_in_any_slice(texts, start):
    assert hash_text(pa.array(texts, pa.string())[start:]).tolist() == list(map(one_hash, texts[start:]))
