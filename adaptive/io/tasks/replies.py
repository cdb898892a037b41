"""What a language model wrote, in a batch or in a cell: an answer, some JSON, or a refusal."""

import re
from collections.abc import Collection, Sequence

from adaptive.data.errors import InputError
from adaptive.io.tables.columns import CONFIDENCE_NAMES, LABEL_NAMES, PRELABEL_NAMES, Role
from adaptive.io.tables.json_rows import DECODER, Entry, cell
from adaptive.io.tables.lookalikes import APOLOGY, class_meant
from adaptive.io.tables.spelling import folded, listed

_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.S)
_FENCED = re.compile(r"```(?:\w*\n|json)?(.*?)```", re.S)
_HEADED = re.compile(r"\A\W*(?:label|answer|class|category|rating|score|verdict)\**:\**\s+", re.I)
_ASIDE = re.compile(r"reason|explan|rational|justif|thought|thinking|analysis|comment|note", re.I)
_REASONS = re.compile(rf"(?<=\S)\s*\n\W*({_ASIDE.pattern})\w*\**:.*", re.I | re.S)
# Any of these may also be a class, as when a chatbot's replies are what is labelled.
_DECLINES = re.compile(
    r"\W*(i (can ?not|can't|won't|don't|do not|refuse|decline)|i('m| am) (not able|unable))\b"
)
_MARKS = re.compile(
    r"\W*((refus(al|ed?)|declined?|abstain(ed)?|no answer|error)\W*$|(unable to|cannot|can't) "
    r"(answer|assess|classify|decide|determine|label|rate|say|tell))"
)


def fields_of(reply: str) -> Entry:
    """A reply's JSON object, or else its text as the field `label`.

    >>> fields_of('Here it is: ```json {"tone": "glad"}```'), fields_of("Answer: glad")
    ({'tone': 'glad'}, {'label': 'glad'})
    """
    text = _THINKING.sub("", reply)
    if fenced := _FENCED.search(text):
        text = fenced[1]
    try:
        fields: Entry = DECODER.raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return {"label": _HEADED.sub("", _REASONS.sub("", text)).strip()}
    return fields


def label_field(
    fields: Entry,
    chosen: str | None,
    classes: Collection[str],
    questions: Sequence[str],
    where: str,
) -> str:
    """The field with the answer, or "" if the fields are the answers to several questions."""
    names = [*fields]
    if names in ([], ["label"]):
        return "label"
    if len(questions) > 1 and not chosen and Role("", ((*questions,),)).candidates(names):
        return ""
    usual = ((*filter(None, questions),), PRELABEL_NAMES, *LABEL_NAMES)
    found = [names[at] for at in Role("", usual, chosen=chosen).candidates(names)]
    if not found and not chosen:
        found = [name for name in names if not _ASIDE.search(name)]
        if len(found) > 1:
            sure = {names[at] for at in Role("", CONFIDENCE_NAMES).candidates(names)}
            found = [name for name in found if name not in sure]
        if len(found) > 1:
            found = [name for name in found if class_meant(cell(fields[name]), classes)]
    if len(found) != 1:
        raise InputError(
            f"{where}: it is unclear which of the reply's fields {listed(names, 30)} is the "
            "answer. In a batch, name it after the file's path, as in #label=NAME. Else put only "
            "the label in each cell."
        )
    return found[0]


def is_refusal(label: str, classes: Collection[str]) -> bool:
    """Until the `classes` are known, only a sentence about the speaker is."""
    text = folded(label)
    is_like = APOLOGY.match(text) or _DECLINES.match(text) or (classes and _MARKS.match(text))
    return bool(is_like) and not class_meant(label, classes)


def unanswered(tasks: Sequence[str], reasons: str) -> str:
    return f"has no answer for {len(tasks):,} of its tasks ({reasons}): {listed(tasks, 3)}."
