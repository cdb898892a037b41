"""Upgrades an audit.json of format 1, whose draw was keyed by the seed alone."""

from pathlib import Path

import numpy as np

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tables.table_file import read_table
from adaptive.io.tasks.audited import Audited
from adaptive.io.tasks.model_answers import read_model
from adaptive.workflows.auditing.draw import Draw, fingerprint, fingerprint_of
from adaptive.workflows.auditing.folder import TO_CHECK, State, sha256

_NO_COINCIDENCE = 1e-4


def upgraded(path: Path, audited: Audited, reading: ReadOptions, state: State) -> State:
    """The same draw and design, in format 2."""
    terms, key, sheet = state["terms"], str(state["terms"]["seed"]), path / TO_CHECK
    ours = fingerprint_of(audited)
    if terms["labels"] == ours or terms["labels"] == _as_a_model(audited, reading):
        terms = terms | {"labels": ours}
        if _repeats_a_draw(Draw(audited, key), audited):
            raise InputError(
                f"{path}: this audit draws the very tasks that an earlier one checked in "
                f"{audited.place}, so it proves nothing. Start again with a new --out."
            )
    intact = sheet.is_file() and sha256(sheet) in state["written"]
    columns = read_table(str(sheet)).header[1:] if intact else []
    return state | {"terms": terms, "draw": key, "classes": [], "columns": columns}


def _as_a_model(audited: Audited, reading: ReadOptions) -> str | None:
    """Format 1 took a model's columns before `label`. Its draw is as fair to either."""
    try:
        model = read_model(audited.source, reading)
    except InputError:
        return None
    if model.labels is not None:
        return fingerprint(model.tasks, model.labels, model.values)
    likeliest = [model.names[at] for at in model.values.argmax(axis=1)]
    return fingerprint(model.tasks, likeliest, model.values.max(axis=1))


def _repeats_a_draw(draw: Draw, audited: Audited) -> bool:
    """Whether more of the first tasks drawn were checked before than chance would allow."""
    seen = np.array([draw.tasks[at] in audited.checked_before for at in np.argsort(draw.uniforms)])
    run = np.arange(seen.argmin())
    return bool(np.prod((seen.sum() - run) / (len(seen) - run)) < _NO_COINCIDENCE)
