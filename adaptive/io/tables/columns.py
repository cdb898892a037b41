"""Which column holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from adaptive.data.errors import InputError
from adaptive.io.tables.spelling import folded, listed, named


@lru_cache(maxsize=2**16)
def header_key(name: str) -> str:
    """The same for `Worker ID`, `worker_id` and `workerId`."""
    return "".join(filter(str.isalnum, folded(name))) or name.strip()


@lru_cache(maxsize=1024)
def _keys(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(filter(None, map(header_key, names)))


def with_ids(*names: str) -> tuple[str, ...]:
    return (*names, *(f"{name}_id" for name in names))


def _qualified(*nouns: str) -> tuple[str, ...]:
    """A noun with a word that only says how one is told from another, as in `annotator_name`."""
    words = ("name", "number", "no", "code", "key", "uid", "uuid", "idx", "index", "email")
    return tuple(f"{noun}_{word}" for noun in nouns for word in words)


_THINGS = ("question", "example", "instance", "object", "subject", "unit", "sample", "image", "doc")
RATER_NOUNS = ("worker", "annotator", "rater", "labeler", "labeller", "coder", "contributor")
_PEOPLE = ("judge", "performer", "reviewer", "voter", "user", "participant", "evaluator", "grader")
_VERBS = ("annotated", "labeled", "labelled", "rated", "coded", "judged")

# A rank counts only where those before it are absent: beside `task_id`, `question` is its text.
TASK_NAMES = (
    with_ids("task", "item"),
    tuple(f"{name}_id" for name in (*_THINGS, "document")),
    (*_THINGS, "document"),
)
WORKER_NAMES = (
    with_ids(*RATER_NOUNS),
    with_ids(*_PEOPLE),
    (*_qualified(*RATER_NOUNS), *(f"{verb}_by" for verb in _VERBS)),
    _qualified(*_PEOPLE),
)
LABEL_NAMES = (
    ("label", "answer", "response", "vote", "annotation", "judgment", "judgement", "rating"),
    ("class", "category", "choice"),
)
TRUTH_NAMES = (
    *("truth", "ground_truth", "true_label", "true_class", "gt"),
    *("gold", "gold_label", "gold_answer", "correct_label", "correct_answer"),
)
PRELABEL_NAMES = ("prelabel", "prediction", "predicted", "predicted_label", "pred", "model_label")
CONFIDENCE_NAMES = (("confidence", "conf"), ("probability", "prob", "score"))
QUESTION_NAMES = (
    with_ids("question"),
    ("question_name", "criterion", "aspect", "dimension", "tag"),
)
# Failing a usual header, the task is the id of anything but a person, a vote or a lot of work.
_NO_TASK = (
    *(*RATER_NOUNS, *_PEOPLE, *LABEL_NAMES[0], *LABEL_NAMES[1], "expert", "model"),
    *("assignment", "submission", "batch", "session", "project", "job", "run", "round", "row"),
)
ANY_ID = re.compile(
    rf"(?!(?:{'|'.join(_NO_TASK)})[\W_]*id$)\w[\w ]*(?:[ _-]id|(?-i:(?<=[a-z])I[dD]))|"
    + "|".join(_qualified("task", "item", *_THINGS[1:], "file")).replace("_", r"[\W_]*"),
    re.I,
)
COMMENT_NAMES = ("comment", "comments", "feedback", "note", "notes")
ROUND_COLUMNS = ("task", "votes", "reason")  # how the file of a round starts
ROUND_EXTRAS = ("pool", "exclude_workers")
TEAM_COLUMNS = ("worker", "label")  # a team's round has the first after those, and the other last


@dataclass(frozen=True)
class Role:
    """A column that a reader needs.

    `names` holds its usual headers in ranks, best first. `chosen` is the header that the user
    named with `flag`, and replaces them. Headers that match `pattern` come last.
    """

    noun: str
    names: tuple[tuple[str, ...], ...]
    flag: str | None = None
    chosen: str | None = None
    pattern: re.Pattern[str] | None = None
    advised: str | None = None  # the header to suggest, if not the first of `names`

    def candidates(self, header: Sequence[str]) -> list[int]:
        if self.chosen in header:
            return [index for index, name in enumerate(header) if name == self.chosen]
        keys = [header_key(name) for name in header]
        for rank in self.names if self.chosen is None else ((self.chosen,),):
            wanted = _keys(rank)
            if found := [index for index, key in enumerate(keys) if key in wanted]:
                if found[0] == 0 and tuple(header[:3]) == ROUND_COLUMNS:
                    return [0]  # a round may also have the ids under their own header
                # The columns that have been found are blank by now.
                if tuple(header[1:3]) == ROUND_COLUMNS[1:] and header[3:4] in (["worker"], [""]):
                    found = [index for index in found if header[index] in TEAM_COLUMNS] or found
                # `_id` and `id` have one key, but a platform's own header is spelt as it is here.
                exact = [
                    index for index in found if header[index] in rank and header[index][0] == "_"
                ]
                return exact or found
        if self.pattern and self.chosen is None:
            return [index for index, name in enumerate(header) if self.pattern.fullmatch(name)]
        return []

    def parts(self, header: Sequence[str]) -> tuple[str, list[int]] | None:
        """A name such as `prompt,model` that was given for the tasks, and its columns."""
        if self.noun != "task":
            return None
        for name in [self.chosen] if self.chosen else (rank[0] for rank in self.names if rank):
            if "," in name and name not in header:
                found = [Role("", (), chosen=n.strip()).candidates(header) for n in name.split(",")]
                if all(len(own) == 1 for own in found):
                    return name, [own[0] for own in found]
        return None


TEXT = Role("text", (("text", "sentence", "review", "tweet", "message", "prompt", "filename"),))


def find_columns(header: Sequence[str], roles: Sequence[Role], where: str) -> list[int]:
    """Each role's column. A column that the user chose for one role is closed to the others."""
    found: dict[Role, int] = {}
    free = list(header)
    for role in sorted(roles, key=lambda role: role.chosen is None):
        candidates = role.candidates(header if role.chosen else free)
        if len(candidates) > 1:
            raise InputError(f"{where}: {_ambiguous(role, [header[i] for i in candidates])}")
        if not candidates:
            raise InputError(f"{where}: {_absent(role, header)}")
        column = candidates[0]
        for other in found:
            if found[other] == column:
                raise InputError(
                    f"{where}: {other.flag} and {role.flag} both name the column "
                    f"{named(header[column])}. Give each a column of its own."
                )
        found[role] = column
        free[column] = ""
    return [found[role] for role in roles]


def _ambiguous(role: Role, names: list[str]) -> str:
    if role.flag and len(set(names)) == len(names):
        fix = f"Choose one with {role.flag} NAME."
        fix += " If they name a task together, give them as A,B." * (role.noun == "task")
    else:
        fix = "Rename or remove all but one."
    return f"several columns could hold the {role.noun}: {listed(names, 30)}. {fix}"


def _absent(role: Role, header: Sequence[str]) -> str:
    columns = f"The columns are {listed([name for name in header if name], 30)}."
    if role.chosen is not None:
        parts = role.chosen.split(",") if role.noun == "task" else ()
        lacking = (part for part in parts if header_key(part) not in map(header_key, header))
        name = named(next(lacking, role.chosen))
        return f"there is no column {name}. {columns} Give {role.flag} one of them."
    flag = f"Choose one with {role.flag} NAME, or give" if role.flag else "Give"
    return (
        f"found no {role.noun} column. {columns} "
        f"{flag} the table a header row that has {role.advised or role.names[0][0]!r}."
    )
