"""doccano's export: a file for each user, with every example of the project."""

from adaptive.data.errors import InputError
from adaptive.io.layouts.common import packed, parsed
from adaptive.io.tables.columns import Role
from adaptive.io.tables.table import TextTable

LABELS = ("label", "cats")  # the second in a project of intents and slots
SIGNATURE = (Role("label", (LABELS,)), Role("mark", (("Comments",),)))


def fits(table: TextTable) -> bool:
    header = {*table.header}
    return header >= {"id", "Comments"} and all(
        header & {*names} for names in (LABELS, ("text", "filename"))
    )


def label(cell: str, where: str) -> str:
    """JSON has a list, and CSV joins it with `#`. An empty one is an example not yet done."""
    labels = parsed(cell)
    if not isinstance(labels, list):
        labels = cell.split("#") if all(cell.split("#")) else [cell]
    if not all(isinstance(name, str) for name in labels):
        raise InputError(f"{where}: is doccano's export of spans or boxes, which are no votes.")
    return packed(labels) if any(labels) else ""
