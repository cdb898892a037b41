"""Random numbers keyed by what they are for, so that every policy meets the same world."""

from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from adaptive.data.arrays import Floats

Keys = NDArray[np.uint64]

# Arrays, because NumPy converts a scalar anew in each operation.
_SHIFTS = tuple(np.array(bits, np.uint64) for bits in (30, 27, 31))
_FACTORS = (np.array(0xBF58476D1CE4E5B9, np.uint64), np.array(0x94D049BB133111EB, np.uint64))
_HALF, _SCALE = np.array(0.5), np.array(2.0**-32)


def stream(seed: int, purpose: str, *index: int) -> np.random.Generator:
    key = (crc32(purpose.encode()), *index)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def policy_seed(seed: int) -> int:
    """A seed for the policy's own choices, from which the world's cannot be read off."""
    return int(stream(seed, "policy").integers(2**53))


def keys(rng: np.random.Generator, count: int) -> Keys:
    return rng.integers(2**64, size=count, dtype=np.uint64)


def uniforms(rng: np.random.Generator, *shape: int) -> Floats:
    """Strictly between 0 and 1, so that quantile functions stay finite."""
    return np.clip(rng.random(shape), 1e-12, 1 - 1e-12)


def pair_uniforms(task_keys: Keys, worker_key: Any) -> Floats:
    """Two uniforms for each task-worker pair: the halves of SplitMix64's output."""
    mixed = task_keys ^ worker_key
    mixed ^= mixed >> _SHIFTS[0]
    mixed *= _FACTORS[0]
    mixed ^= mixed >> _SHIFTS[1]
    mixed *= _FACTORS[1]
    mixed ^= mixed >> _SHIFTS[2]
    halves: Floats = (mixed.view(np.uint32) + _HALF) * _SCALE
    return halves.reshape(-1, 2)
