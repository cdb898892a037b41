"""How far workers agree, on one question or several, and what may be an undeclared scale."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from adaptive.reporting import words
from adaptive.reporting.document import Blocks
from adaptive.reporting.jobs.result import IF_GIVEN

AlphaKind = Literal["interval", "ordinal", "mean"]


@dataclass(frozen=True)
class IfOrdered:
    """The alpha that a question would have if `flag` declared its labels a scale."""

    krippendorff_alpha: float
    alpha_kind: AlphaKind
    flag: str


@dataclass(frozen=True)
class Agreement:
    """With no `alpha_kind`, it is nominal. That of several questions is the `mean` of theirs."""

    krippendorff_alpha: float | None
    alpha_kind: AlphaKind | None = field(default=None, metadata=IF_GIVEN)
    if_ordered: IfOrdered | None = field(default=None, metadata=IF_GIVEN)


def agreement_fact(found: Agreement) -> tuple[str, str]:
    """How far the workers agree with each other."""
    if found.krippendorff_alpha is None:
        text = "none: it needs tasks with several votes, and two labels among them"
    elif found.alpha_kind == "mean":
        text = f"{found.krippendorff_alpha:.3f}, the mean over the questions"
    else:
        text = alpha_cell(found)
    return "Krippendorff's alpha", text


def alpha_cell(found: Agreement) -> str:
    """The figure and its kind, with the other kind beside it if the labels may be a scale."""
    text = words.optional(found.krippendorff_alpha, "{:.3f}")
    if other := found.if_ordered:
        return f"{text} nominal, {other.krippendorff_alpha:.3f} {other.alpha_kind}"
    return f"{text} {found.alpha_kind}" if found.alpha_kind else text


def scale_notes(by_question: Mapping[str, Agreement]) -> Blocks:
    """Name the flags that would declare the scales."""
    hints = {name: own.if_ordered for name, own in by_question.items() if own.if_ordered}
    if not hints:
        return
    alone = len(by_question) == 1
    flags = [
        hint.flag if alone else hint.flag.replace('"', f'"{name}=', 1)
        for name, hint in hints.items()
    ]
    whose = "" if len(hints) == len(by_question) else f" of {words.listing([*hints])}"
    yield (
        f"The labels{whose} look like a scale, but were read as classes with no order. If a near "
        f"miss is a smaller error, add {' '.join(dict.fromkeys(flags))}. If they are only codes, "
        "the nominal alpha is the right one."
    )
