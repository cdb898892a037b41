"""One colour and one marker for each policy, and other colours for the kinds of query."""

from collections.abc import Iterable
from itertools import cycle

from adaptive.reporting.document import Style

# Okabe and Ito's colour-blind-safe set, without the yellow that vanishes on white, and then darker
# tones for the rarer policies. Markers repeat the distinction for black-and-white print, and carry
# it alone when the colours run out. Other policies borrow unused colours, from the top.
_BUILT_IN = {
    "quorum": ("#e69f00", "triangle-down"),
    "lead": ("#56b4e9", "diamond"),
    "dynamic-overlap": ("#000000", "triangle-up"),
    "entropy": ("#8c510a", "circle"),
    "opt-kg": ("#5e3c99", "square"),
    "pac-baseline": ("#01665e", "triangle-down"),
    "pac-interleave": ("#a50f15", "cross"),
    "auto": ("#cc79a7", "cross"),
    "static": ("#009e73", "diamond"),
    "delta": ("#0072b2", "circle"),
    "interleave": ("#d55e00", "triangle-up"),
    "fixed": ("#6b7280", "square"),
}
_SPARE_COLOUR = "#b8b000"
_SHAPES = ("triangle-down", "cross", "circle", "square", "diamond")

# From Paul Tol's muted set, so that no kind of query is mistaken for a policy.
_KINDS = {
    "model": ("Models' answers", "#44aa99"),
    "vote": ("Ordinary votes", "#88ccee"),
    "batch": ("Batches", "#332288"),
    "filter": ("FILTER", "#ddcc77"),
    "correct_label": ("CORRECT-LABEL", "#aa4499"),
    "gold": ("Gold questions", "#117733"),
}
_POOL_COLOURS = ("#44aa99", "#882255", "#999933", "#cc6677", "#bbbbbb", "#332288")
_SPARE_KIND_COLOURS = ("#999933", "#882255", "#bbbbbb")


def policy_styles(policies: Iterable[str]) -> dict[str, Style]:
    """A built-in policy looks the same in every report."""
    policies = list(policies)
    unused = [colour for name, (colour, _) in _BUILT_IN.items() if name not in policies]
    spare = zip(cycle([*unused, _SPARE_COLOUR]), cycle(_SHAPES), strict=False)
    return {name: Style(name, *(_BUILT_IN.get(name) or next(spare))) for name in policies}


def pool_styles(pools: set[str]) -> dict[str, Style]:
    """A colour for each pool."""
    named = zip(sorted(pools), cycle(_POOL_COLOURS), strict=False)
    return {pool: Style(pool, colour) for pool, colour in named}


def kind_styles(kinds: set[str]) -> dict[str, Style]:
    """Styles in the order of the stages, which is the order in which they are stacked."""
    styles = {kind: Style(*style) for kind, style in _KINDS.items() if kind in kinds}
    unknown = zip(sorted(kinds - set(_KINDS)), cycle(_SPARE_KIND_COLOURS), strict=False)
    return styles | {kind: Style(kind, colour) for kind, colour in unknown}
