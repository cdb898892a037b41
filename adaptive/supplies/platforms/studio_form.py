"""What a Label Studio project asks, by its labelling setup, and what an annotation says to that."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from adaptive.data.errors import InputError
from adaptive.data.question import TAG_CLASSES
from adaptive.engine.questionnaire import rubric_of
from adaptive.io.layouts.common import as_path, as_text, choose, is_region
from adaptive.io.options import ReadOptions
from adaptive.io.tables.json_rows import Entry
from adaptive.io.tables.numbers import number
from adaptive.io.tables.spelling import listed, shown
from adaptive.io.votes.scales import rating, scale_for
from adaptive.supplies.platforms.platform import Said

# Each control, and the key under which a result has its value.
_KEYS = {"Choices": "choices", "Rating": "rating", "Number": "number", "Pairwise": "selected"}
_CLEARED = {"Rating": "0", "Pairwise": "none"}  # what a second click leaves
_FIELD = re.compile(r"\$[A-Za-z_]")  # filled in from a task's data
_MOST_STEPS = 201


class _Control(NamedTuple):
    kind: str
    classes: list[str]
    is_tags: bool = False
    fault: str = ""  # why a job cannot ask it
    is_conditional: bool = False


class Form:
    def __init__(self, config: str, reading: ReadOptions, place: str) -> None:
        self._markers = reading.markers
        self._controls = _asked(config, reading, place)
        self.names = [*self._controls]
        self.ordered_by_flag: list[str] = []
        classes, tags, scales = {}, [], []
        for name, control in self._controls.items():
            classes[name] = own = [label for label in control.classes if label not in self._markers]
            if len(own) < 2 - control.is_tags:
                raise InputError(f"{place}: {shown(name)} must offer at least two answers.")
            if control.is_tags:
                tags.append(name)
            elif control.kind in ("Rating", "Number"):
                scales.append(name)
            elif steps := _ordered(name, own, reading, place):
                classes[name] = steps
                self.ordered_by_flag.append(name)
        scales += self.ordered_by_flag
        if (reading.ordered or reading.scale) and not scales:
            wanted = "the labels of --scale" if reading.scale else "numbers"
            raise InputError(
                f"{place}: no question has {wanted} for answers. List a question's choices in "
                "order, as in --scale poor,fair,good."
            )
        if reading.tags and not tags:
            raise InputError(f'{place}: --tags needs <Choices choice="multiple"> in its setup.')
        self._is_lone = len(classes) == 1 and not tags
        if self._is_lone:
            self.rubric = rubric_of(classes[self.names[0]], bool(scales), ())
        else:
            self.rubric = rubric_of(classes, scales, tags)
        self._tags = {
            group: [
                *zip(classes[group], (s for s in self.rubric if s.tag_of == group), strict=True)
            ]
            for group in tags
        }

    def said(self, entry: Entry, *, by_person: bool) -> Said:
        """A person who ticks no tag leaves no result, but a model without one has not spoken."""
        given: dict[str, set[str]] = {group: set() for group in self._tags if by_person}
        for result in entry.get("result") or ():
            name, value = as_text(result.get("from_name")), result.get("value")
            if name in self._controls and isinstance(value, dict) and not is_region(value):
                kind = self._controls[name].kind
                picked = value.get(_KEYS[kind])
                labels = {*map(_label, picked if isinstance(picked, list) else [picked])}
                given.setdefault(name, set()).update(labels - {"", _CLEARED.get(kind)})
        said: dict[str, str] = {}
        for name, labels in given.items():
            if name not in self._tags:
                said |= {"" if self._is_lone else name: min(labels)} if len(labels) == 1 else {}
            elif labels.isdisjoint(self._markers):
                said |= {spec.name: TAG_CLASSES[tag in labels] for tag, spec in self._tags[name]}
        return said


def _label(value: object) -> str:
    return as_text(round(value, 9)) if isinstance(value, float) else as_path(value)


def _asked(config: str, reading: ReadOptions, place: str) -> dict[str, _Control]:
    try:
        found = dict(_controls(fromstring(config), ()))
    except ParseError:
        found = {}
    if not found:
        raise InputError(
            f"{place} asks no question with <Choices>, <Rating>, <Number> or <Pairwise>. Change "
            "its labelling setup."
        )
    named = {choose("question", dict.fromkeys(found, ""), q, place) for q in reading.questions}
    # A number without steps is free input, like a comment.
    usual = {name for name, control in found.items() if control.kind != "Number" or control.classes}
    asked = {name: found[name] for name in found if name in (named or usual or found)}
    for name, control in asked.items():
        fault = control.fault
        if control.is_conditional and not (fault or named):
            fault = "is nested under another answer, so some tasks never show it. Always show it"
        if fault:
            others = [n for n, c in found.items() if not (c.fault or c.is_conditional)]
            way = f", or ask only others, as with --question {shown(others[0])}" if others else ""
            raise InputError(f"{place}: {shown(name)} {fault}{way}.")
    return asked


def _controls(tag: Element, above: tuple[Element, ...]) -> Iterator[tuple[str, _Control]]:
    tag.attrib = {key.lower(): value for key, value in tag.attrib.items()}  # as the editor does
    if tag.tag in _KEYS:
        yield as_text(tag.get("name")), _control(tag, above)
    for child in tag:
        yield from _controls(child, (*above, tag))


def _control(tag: Element, above: tuple[Element, ...]) -> _Control:
    choices, fault = [*tag.iter("Choice")], ""
    if tag.tag == "Choices":
        classes = [*dict.fromkeys(as_text(c.get("alias") or c.get("value")) for c in choices)]
    elif tag.tag == "Pairwise":
        classes = ["left", "right"]
    elif tag.tag == "Rating":
        classes = _steps("1", tag.get("maxrating", "5"), "1")
    else:
        classes = _steps(tag.get("min", ""), tag.get("max", ""), tag.get("step", "1"))
    if "true" in (tag.get("perregion", "").lower(), tag.get("peritem", "").lower()):
        fault = "is asked of each region or item, and a job needs one answer a task. Ask it once"
    elif any(map(_FIELD.match, (tag.get("value", ""), *classes))):
        fault = "has dynamic choices, which differ from task to task. List them as <Choice> tags"
    elif any(outer.tag == "Repeater" for outer in above):
        fault = "is repeated for each item, and a job needs one answer a task. Ask it once"
    elif any(choice.find(".//Choice") is not None for choice in choices):
        fault = "has nested choices, whose answers are paths. List them side by side"
    elif tag.tag != "Choices" and not classes:
        fault = f"is no scale. Give it a min, a max and a step that make 2 to {_MOST_STEPS} values"
    is_conditional = any(t.get("visiblewhen", "").startswith("choice") for t in (*above, tag))
    return _Control(tag.tag, classes, tag.get("choice") == "multiple", fault, is_conditional)


def _steps(*bounds: str) -> list[str]:
    """From the least to the most, by a step. None if that makes no scale."""
    low, high, step = map(number, bounds)
    if not (0 < step < math.inf and 1 <= (count := (high - low) / step + 1e-9) < _MOST_STEPS):
        return []
    return [_label(low + at * step) for at in range(int(count) + 1)]


def _ordered(name: str, classes: list[str], reading: ReadOptions, place: str) -> list[str]:
    """The choices in order, if the flags make them a scale."""
    if steps := [*scale_for(name, reading, classes)]:
        if {*steps} != {*classes}:
            raise InputError(
                f"{place}: {shown(name)} offers {listed(classes, 30)}. Give --scale just these, "
                "and --missing any that means no answer."
            )
        return steps
    return classes if reading.ordered and None not in map(rating, classes) else []
