"""The items of a HIT that shows several, as `Input.image1`, `Input.image2` and so on."""

import re
from collections.abc import Mapping, Sequence

from adaptive.data.errors import InputError
from adaptive.io.layouts.mturk_answers import families
from adaptive.io.options import ReadOptions
from adaptive.io.tables.columns import TASK_NAMES, TRUTH_NAMES, Role, header_key
from adaptive.io.tables.lookalikes import MARKERS
from adaptive.io.tables.spelling import chained, listed, shown
from adaptive.io.tables.table import TextTable

_OF_THE_PAGE = re.compile(r"(batch|hit|page|set|group|row|index|)(id|no|num|number|index)?")


def paired(numbers: Sequence[int], inputs: Mapping[int, str]) -> list[str]:
    """The input for each answer's number, or none. One may count from 0 and the other from 1."""
    if len(numbers) == len(inputs):
        return list(inputs.values())
    return [inputs[number] for number in numbers] if inputs.keys() >= {*numbers} else []


class Items:
    """An item's id is its own id, else all that it showed, so it is the same in every HIT."""

    def __init__(
        self,
        table: TextTable,
        inputs: Mapping[str, int],
        numbers: Sequence[int],
        options: ReadOptions,
        warnings: list[str],
    ) -> None:
        pairs = {stem: paired(numbers, family) for stem, family in families(inputs).items()}
        self._own = {stem: names for stem, names in pairs.items() if names}
        numbered = {name for stem in self._own for name in families(inputs)[stem].values()}
        self._shared = [name for name in inputs if name not in numbered]
        self._count = len(numbers)
        stems = list(self._own)
        self._gold = [stems[at] for at in Role("gold", (TRUTH_NAMES,)).candidates(stems)][:1]
        self._context: list[str] = []
        if options.task_column:
            self._keys = self._named(options.task_column, table.place)
        else:
            ids = Role("task", (*TASK_NAMES[:2], ("id",))).candidates(stems)
            self._keys = [stems[at] for at in ids[:1]] or [s for s in stems if s not in self._gold]
            self._context = self._deciding(table, inputs)
        self.names = {"task": " | ".join(f"Input.{key}" for key in self._context + self._keys)}
        if self._gold:
            self.names["gold"] = f"Input.{self._gold[0]}"
        if self._context:
            warnings.append(
                f"{table.place}: one item comes with several values of {listed(self._context)}, "
                "and was read as a task for each. If it is one task, add --task-column "
                f"{'Input.' + self._keys[0]!r}."
            )

    def of(self, data: Mapping[str, str]) -> list[tuple[str, str, dict[str, str]]]:
        """The id, gold answer and data of each place in a HIT. An empty place has no id."""
        items = []
        for place in range(self._count):
            own = {stem: data[names[place]] for stem, names in self._own.items()}
            keys = [own[key] for key in self._keys]
            is_empty = all(not key or key.casefold() in MARKERS for key in keys)
            task = (
                "" if is_empty else chained(" | ", [*(data[name] for name in self._context), *keys])
            )
            shared = {name: data[name] for name in self._shared}
            items.append((task, "".join(own[stem] for stem in self._gold), shared | own))
        return items

    def _named(self, wanted: str, place: str) -> list[str]:
        for stem, names in self._own.items():
            spellings = [f"{start}{name}" for start in ("", "Input.") for name in (stem, *names)]
            if header_key(wanted) in map(header_key, spellings):
                return [stem]
        raise InputError(
            f"{place}: each HIT has several items, which {shown(wanted)} does not tell apart. "
            f"Give --task-column one of {listed([f'Input.{stem}' for stem in self._own], 30)}."
        )

    def _deciding(self, table: TextTable, inputs: Mapping[str, int]) -> list[str]:
        """The shared inputs that vary for one item: a page is a new task under each query."""
        names = [name for name in self._shared if not _OF_THE_PAGE.fullmatch(header_key(name))]
        first: dict[str, dict[str, str]] = {}
        varying: set[str] = set()
        for _, cells in table.rows([*inputs.values()]) if names else ():
            for task, _, data in self.of(dict(zip(inputs, cells, strict=True))):
                if task:
                    earlier = first.setdefault(task, data)
                    varying.update(name for name in names if earlier[name] != data[name])
        return [name for name in names if name in varying]
