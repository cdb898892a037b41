"""The right answers that an export has for one question."""

from collections.abc import Callable, Collection

from adaptive.data import limits
from adaptive.data.errors import InputError
from adaptive.io.layouts.common import NO_TICKS
from adaptive.io.layouts.records import Records
from adaptive.io.tables.columns import header_key
from adaptive.io.tables.lookalikes import MARKERS, NAME_CLASSES, class_meant, nulls_among_numbers
from adaptive.io.tables.spelling import listed, natural_key, shown, whole

_FLAGS = {"0", "1", "true", "false", "yes", "no"}
_VOTES_TO_JUDGE_A_FLAG = 20


class GoldAnswers:
    """Collects each task's gold answer. Disputed ones are left out, with a warning."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self.answers: dict[str, str] = {}
        self.disputed: dict[str, int] = {}

    def add(self, row: int, task: str, label: str) -> None:
        known = self.answers.setdefault(task, label)
        if known == NO_TICKS != label:  # which in a single choice is only a blank
            known = self.answers[task] = label
        if label not in (known, NO_TICKS) and whole(known) != whole(label):
            self.disputed.setdefault(task, row)

    def settle(
        self,
        classes: list[str],
        declared: Collection[str],
        pairs: Callable[[dict[str, str]], list[tuple[str, str]]],
    ) -> dict[str, str]:
        """The answers in the votes' spelling. `pairs` gives gold and label for each gold vote."""
        classes = [*classes, *sorted(set(declared).difference(classes))]
        spelling = {label: class_meant(label, classes) for label in set(self.answers.values())}
        nulls = nulls_among_numbers({*classes, *self.answers.values()})
        gold = {
            task: spelling[label] or label
            for task, label in self.answers.items()
            if task not in self.disputed
            and NO_TICKS not in label
            and (label in classes or not (label in nulls or label.casefold() in MARKERS))
        }
        if self.disputed:
            task, row = next(iter(self.disputed.items()))
            self._records.warn(
                f"task {shown(task)} has different gold answers, so it was given none "
                f"({len(self.disputed):,} such in all).",
                row,
            )
        if not gold or not classes:
            return gold
        labels = set(gold.values())
        strange = sorted(labels - set(classes), key=natural_key)
        unrelated = len(strange) == len(labels) and len(classes) > 1
        if unrelated or len(classes) + len(strange) > limits.MAX_CLASSES:
            return self._refuse(f"it has {listed(strange)} and the votes have {listed(classes)}")
        if self._may_be_a_flag(labels) and _no_better_than_chance(pairs(gold)):
            return self._refuse(
                "the votes match it no better than chance, so it may only mark the gold tasks. "
                "If it holds their answers, head it 'truth'"
            )
        if strange:
            raise InputError(
                f"{self._records.place}: nobody voted for the gold answer {listed(strange)}. Spell "
                f"it as the votes do, or {NAME_CLASSES}. If it means no answer, add --missing "
                f"{shown(strange[0])}."
            )
        return gold

    def _may_be_a_flag(self, labels: set[str]) -> bool:
        is_plain_gold = header_key(self._records.columns["gold"]) == "gold"
        return is_plain_gold and {label.casefold() for label in labels} <= _FLAGS

    def _refuse(self, cause: str) -> dict[str, str]:
        name = shown(self._records.columns["gold"])
        self._records.warn(f"{name} was not used as gold, as {cause}.")
        return {}


def _no_better_than_chance(pairs: list[tuple[str, str]]) -> bool:
    if len(pairs) < _VOTES_TO_JUDGE_A_FLAG:
        return False
    gold, given = zip(*pairs, strict=True)
    chance = sum(gold.count(label) * given.count(label) for label in set(gold)) / len(pairs) ** 2
    agreement = sum(right == label for right, label in pairs) / len(pairs)
    return chance < 1 and agreement - chance < 0.1 * (1 - chance)
