"""A fitted scenario as commented TOML."""

import textwrap
from collections.abc import Sequence
from typing import Any

from adaptive.scenario.tables import FORMAT
from adaptive.workflows.pilot.fitting import Value
from adaptive.workflows.pilot.pilot import Pilot

_WIDTH = 98


def scenario_text(pilot: Pilot, values: Sequence[Value], warnings: Sequence[str]) -> str:
    """The warnings head the file, and each value says whether it was measured or assumed."""
    import tomlkit

    votes, document = pilot.file, tomlkit.document()
    opening = (
        f"Fitted to {pilot.name!r}: {len(pilot.table.purchases):,} votes by "
        f"{len(votes.workers):,} workers on "
        f"{len(votes.tasks):,} tasks. Check the assumed values before you trust a cost or a time."
    )
    for paragraph in (opening, *warnings):
        for line in textwrap.wrap(_printable(paragraph), _WIDTH):
            document.add(tomlkit.comment(line))
        document.add(tomlkit.nl())
    document["format"] = FORMAT
    for own in values:
        (*path, name), (_, value, origin, note) = own.path, own
        table: Any = document
        for part in path:
            table = table.setdefault(part, {})
        table[name] = _item(value)
        table.item(name).comment(_printable(f"{origin}: {note}" if note else origin))
    return tomlkit.dumps(document)


def _item(value: Any) -> Any:
    """A table stays on its key's line. A list of lists gets a line for each, or for each row."""
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    if not (isinstance(value, list) and isinstance(value[0], list)):
        return value
    lines = tomlkit.array()
    for entry in value:
        item: Any = tomlkit.item(entry)
        if isinstance(entry[0], list) and len(item.as_string()) > _WIDTH:
            item.multiline(True).indent(4)
        lines.append(item)
    return lines.multiline(True)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
