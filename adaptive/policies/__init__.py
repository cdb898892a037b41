"""Budget policies, one per file, and their names."""

from collections.abc import Mapping
from typing import Any

from adaptive.data.parts import make_part, split_call
from adaptive.policies.auto import Auto
from adaptive.policies.blocks.delta import Delta
from adaptive.policies.blocks.static import Static
from adaptive.policies.interleave import Interleave
from adaptive.policies.pac.pac_baseline import PacBaseline
from adaptive.policies.pac.pac_interleave import PacInterleave
from adaptive.policies.policy import Policy
from adaptive.policies.rivals.dynamic_overlap import DynamicOverlap
from adaptive.policies.rivals.entropy import Entropy
from adaptive.policies.rivals.fixed import Fixed
from adaptive.policies.rivals.lead import Lead
from adaptive.policies.rivals.opt_kg import OptKg
from adaptive.policies.rivals.quorum import Quorum
from adaptive.policies.rivals.threshold import Threshold

POLICIES: dict[str, type[Policy]] = {
    "auto": Auto,
    "fixed": Fixed,
    "quorum": Quorum,
    "lead": Lead,
    "dynamic-overlap": DynamicOverlap,
    "entropy": Entropy,
    "opt-kg": OptKg,
    "threshold": Threshold,
    "static": Static,
    "delta": Delta,
    "interleave": Interleave,
    "pac-baseline": PacBaseline,
    "pac-interleave": PacInterleave,
}
DEFAULT_POLICY = "auto"


def make_policy(text: str, defaults: Mapping[str, Any] | None = None) -> Policy:
    """From `delta`, `delta(threshold=4)` or `module:Class`."""
    name, values = split_call(text)
    values = {**(defaults or {}), **values}
    return make_part(Policy, POLICIES, name, values, f"policies.{name}")  # type: ignore[type-abstract]
