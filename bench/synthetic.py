"""Seeded random columns with the skew, repetition and punctuation of real ones."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_COMMON_WORDS = """
the to and a of in is for it on was with not this that we have be but at as they from order will
customer after please has no delivery been are call back again item sent asked about when would
refund before new address two days late thanks package invoice left wrong size still waiting next
week price support account payment received arrived damaged replacement tomorrow morning office
café déjà über naïve señor €20 東京 спасибо 👍
"""
_SYLLABLES = "an ber ca dor el fi gan hol is jo ken la mar ne or pel qui ro sen ta ul ver wil son"


def concat(*parts: str | np.ndarray | pa.Array) -> pa.Array:
    """Joins constants and columns, row by row, into a column of text."""
    texts = [part if isinstance(part, str) else pc.cast(part, pa.string()) for part in parts]
    return pc.binary_join_element_wise(*texts, "")


class Random:
    """Makes columns of one length."""

    def __init__(self, seed: int | np.random.Generator, rows: int) -> None:
        self._generator = np.random.default_rng(seed)
        self._rows = rows

    def of(self, rows: int) -> Random:
        """Returns a maker of columns of another length, which draws from the same sequence."""
        return Random(self._generator, rows)

    def integers(self, low: int, high: int) -> np.ndarray:
        return self._generator.integers(low, high, self._rows)

    def normal(self, mean: float, deviation: float) -> np.ndarray:
        return self._generator.normal(mean, deviation, self._rows)

    def chance(self, probability: float) -> np.ndarray:
        return self._generator.random(self._rows) < probability

    def skewed(self, count: int) -> np.ndarray:
        """Integers below `count` that follow Zipf's law."""
        return ((count + 1) ** self._generator.random(self._rows)).astype(np.int64) - 1

    def choice(self, values: Sequence[str] | pa.Array) -> pa.Array:
        return pc.take(values, self.skewed(len(values)))

    def dates(self, first_day: int, last_day: int) -> pa.Array:
        return pa.array(self.integers(first_day, last_day), pa.int32()).cast(pa.date32())

    def decimals(self, most_units: int, kind: pa.DataType) -> pa.Array:
        units = pa.array(self.integers(0, most_units)).cast(pa.decimal128(19, 0))
        return pa.Array.from_buffers(kind, self._rows, units.buffers())

    def uuids(self) -> pa.Array:
        """Version 4 UUIDs."""
        octets = self._generator.integers(0, 256, (self._rows, 16), np.uint8)
        octets[:, 6] = octets[:, 6] & 0x0F | 0x40
        octets[:, 8] = octets[:, 8] & 0x3F | 0x80
        return pa.Array.from_buffers(pa.uuid(), self._rows, [None, pa.py_buffer(octets.tobytes())])

    def words(self, count: int | None = None) -> pa.Array:
        """Name-like words of ASCII letters."""
        return self.of(self._rows if count is None else count).choice(_rare_words())

    def lists(self, values: Callable[[int], pa.Array], fewest: int, most: int) -> pa.Array:
        offsets = np.concatenate([[0], np.cumsum(self.integers(fewest, most + 1))])
        return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values(int(offsets[-1])))

    def prose(self, most_words: int) -> pa.Array:
        """Sentences with commas, quotes, backslashes and line breaks. Some are empty."""
        vocabulary = pa.concat_arrays([pa.array(_COMMON_WORDS.split()), _rare_words()])
        forms = {"{}": 0.83, "{},": 0.07, "{}.": 0.05, '"{}"': 0.02, "{}'s": 0.014}
        forms |= {"{}.\n": 0.012, "{};": 0.003, "C:\\{}": 0.001}
        plain = vocabulary.to_pylist()
        spellings = pa.array([form.format(word) for form in forms for word in plain])

        def tokens(count: int) -> pa.Array:
            form = self._generator.choice(len(forms), count, p=list(forms.values()))
            return spellings.take(form * len(plain) + self.of(count).skewed(len(plain)))

        return pc.binary_join(self.lists(tokens, 0, most_words), " ")

    def with_nulls(self, column: pa.Array, share: float) -> pa.Array:
        if share == 0:
            return column
        return column.take(pa.array(np.arange(self._rows), mask=self.chance(share)))


@functools.cache
def _rare_words() -> pa.Array:
    syllables = _SYLLABLES.split()
    words = ["".join(p) for n in (2, 3) for p in itertools.product(syllables, repeat=n)]
    return pa.array(words).take(np.random.default_rng(0).permutation(len(words)))
