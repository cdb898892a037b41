"""The results of an OpenAI-style batch, as a table with a row for each answered request."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from adaptive.data.errors import InputError
from adaptive.io.tables.columns import CONFIDENCE_NAMES, Role
from adaptive.io.tables.json_rows import Entry, JsonGrid, Numbered, cell, table_of
from adaptive.io.tables.lookalikes import class_meant, resemblance
from adaptive.io.tables.spelling import listed, natural_key
from adaptive.io.tables.table import TextTable
from adaptive.io.tasks.replies import fields_of, is_refusal, label_field, unanswered

_FAILED, _REFUSED, _CUT = "failed", "refused", "cut short or empty"
_UNSEEN = 1e-6  # the least that a class gets for not being among the likeliest tokens


class _Reply(NamedTuple):
    text: str = ""
    tokens: Sequence[Entry] = ()  # each with `token`, `logprob` and `top_logprobs`
    fault: str = ""


def is_batch(documents: Numbered) -> bool:
    first = documents[0][1]
    first = first[0] if isinstance(first, list) and first else first
    if not isinstance(first, dict) or "custom_id" not in first:
        return False
    # A table that was made from a batch may keep its headers, but has text under them.
    parts = [first[key] for key in ("response", "error", "body") if first.get(key) is not None]
    return bool(parts) and isinstance(parts[0], dict)


def batch_table(
    grid: JsonGrid, own: Mapping[str, str], classes: Collection[str], questions: Sequence[str]
) -> TextTable:
    """`own` may name the fields of a reply that hold the `label` and the `confidence`."""
    rows: list[tuple[int, Entry]] = []
    faults: dict[str, str] = {}
    spreads: list[Entry | None] = []
    for row, line in grid.records:
        task, where = cell(line.get("custom_id")), f"{grid.place}, row {row}"
        if "body" in line and "response" not in line:
            raise InputError(f"{where}: is a batch's request. Give the batch's output file.")
        try:
            body = _body(line)
            if body and "data" in body:
                (only,) = body["data"]
                rows.append((row, {"task": task, "embedding": only["embedding"]}))
                continue
            reply = _reply(body) if body else _Reply(fault=_FAILED)
            fields = fields_of(reply.text)
            key = label_field(fields, own.get("label"), classes, questions, where)
            label = cell(fields.get(key)).strip()
            if fault := _fault(reply, fields, key, classes):
                faults[task] = fault
                continue
            span = _span(reply.tokens, key, label) if key and "confidence" not in own else []
            spreads.append(_spread(span, label, classes) if len(questions) < 2 else None)
            rows.append((row, _cells(fields, key, span, reply, own) | {"task": task}))
        except InputError:
            raise
        except (LookupError, TypeError, AttributeError, ValueError):
            raise InputError(
                f"{where}: is not the result of a chat completion, a response or one embedding. "
                "Use the batch's output file as it was downloaded."
            ) from None
    if len(spreads) == len(rows) and all(spreads):
        pairs = zip(rows, spreads, strict=True)
        rows = [(row, cells | (spread or {})) for (row, cells), spread in pairs]
    for _, cells in rows:  # a request may have been sent again
        faults.pop(cells["task"], None)
    reasons = ", ".join(f"{n:,} {why}" for why, n in sorted(Counter(faults.values()).items()))
    notes = [f"{grid.place}: {unanswered(sorted(faults, key=natural_key), reasons)}"] * bool(faults)
    if not rows:
        raise InputError(f"{notes[0]} None is left, so run the batch again.")
    table = table_of(grid.place, rows)
    table.file_warnings = notes
    return table


def _body(line: Entry) -> Entry | None:
    """None if the request failed."""
    response = line.get("response")
    if line.get("error") or not response or float(response.get("status_code") or 200) != 200:
        return None
    body: Entry = response.get("body", response)
    return None if body.get("error") else body


def _reply(body: Entry) -> _Reply:
    if "choices" in body:
        choice = body["choices"][0]
        message, end = choice["message"], choice.get("finish_reason")
        calls = [call["function"]["arguments"] for call in message.get("tool_calls") or ()]
        text, is_refused = (calls or [message.get("content")])[0], message.get("refusal")
        tokens = (choice.get("logprobs") or {}).get("content")
    else:
        items = [item for item in body["output"] if item.get("phase") != "commentary"]
        parts = [part for item in items if item["type"] == "message" for part in item["content"]]
        calls = [item["arguments"] for item in items if item["type"] == "function_call"]
        text = (calls or ["".join(part.get("text", "") for part in parts)])[0]
        is_refused = any(part["type"] == "refusal" for part in parts)
        tokens = [token for part in parts for token in part.get("logprobs") or ()]
        end = (body.get("incomplete_details") or {}).get("reason")
    if is_refused or end == "content_filter":
        return _Reply(fault=_REFUSED)
    return _Reply(text or "", tokens or (), _CUT * (end in ("length", "max_output_tokens")))


def _fault(reply: _Reply, fields: Entry, key: str, classes: Collection[str]) -> str:
    """A reply that was cut may still be whole, as when only one token was allowed."""
    label = cell(fields.get(key)).strip()
    if reply.fault in (_FAILED, _REFUSED):
        return reply.fault
    if is_refusal(label, classes):
        return _REFUSED
    is_whole = not reply.fault or fields != fields_of("") | {"label": reply.text.strip()}
    is_whole = is_whole or bool(class_meant(label, classes) if classes else label.isalnum())
    return "" if is_whole and (label if key else fields) else _CUT


def _cells(
    fields: Entry, key: str, span: Sequence[Entry], reply: _Reply, own: Mapping[str, str]
) -> Entry:
    if not key:  # a field for each question
        spans = {name: _span(reply.tokens, name, cell(value)) for name, value in fields.items()}
        return fields | {f"{name}_confidence": _chance(own) for name, own in spans.items() if own}
    if span:
        return {"label": fields[key], "confidence": _chance(span)}
    names = [name for name in fields if name != key]
    stated = Role("", CONFIDENCE_NAMES, chosen=own.get("confidence")).candidates(names)[:1]
    if "confidence" in own and not stated:
        raise InputError(f"A reply has no field {own['confidence']!r}, only {listed(names, 30)}.")
    heading = ["confidence"] * ("confidence" in own)
    return {"label": fields[key]} | {(*heading, names[at])[0]: fields[names[at]] for at in stated}


def _span(tokens: Sequence[Entry], key: str, label: str) -> list[Entry]:
    """The tokens that spell the answer, and not those of any reasoning or JSON around it."""
    if not tokens or not label:
        return []
    # A token may be a part of a character, which only its bytes can show.
    texts = [bytes(token.get("bytes") or token["token"].encode()) for token in tokens]
    text, value = b"".join(texts), re.escape(label.strip("\"'*`.").encode())
    field = rb'"%b"\s*:\s*"?' % re.escape(key.encode()) if b"{" in text else b""
    if not (found := [*re.finditer(field + b"(%b)" % value, text)]):
        return []
    (start, end), ends = found[-1].span(1), accumulate(map(len, texts))
    return [
        token
        for token, own, at in zip(tokens, texts, ends, strict=True)
        if at > start and at - len(own) < end
    ]


def _chance(tokens: Sequence[Entry]) -> float:
    return math.exp(min(0.0, sum(float(token["logprob"]) for token in tokens)))


def _spread(span: Sequence[Entry], label: str, classes: Collection[str]) -> Entry | None:
    """A probability for each class, from the tokens with which the answer might have begun."""
    if not span or not span[0].get("top_logprobs") or not (given := class_meant(label, classes)):
        return None
    rivals: dict[str, Any] = {
        token["token"]: token for token in (*span[0]["top_logprobs"], span[0])
    }
    chances, forms = dict.fromkeys(classes, 0.0), {name: resemblance(name) for name in classes}
    for text, token in rivals.items():
        start, chance = resemblance(text.strip(" \n:\"'*`")), _chance([token])
        begun = [name for name, form in forms.items() if start and form.startswith(start)]
        if token is span[0]:  # of classes that begin alike, the later tokens chose one
            begun = [name for name in begun if name != given and len(span) > 1]
            chances[given] += (chosen := _chance(span) if begun else chance)
            chance -= chosen
        else:
            begun = [name for name in begun if forms[name] == start] or begun
        for name in begun:
            chances[name] += chance / len(begun)
    # A class that is not listed was less likely than any token that is.
    unseen = [name for name, chance in chances.items() if not chance]
    least = min(_chance([token]) for token in rivals.values())
    rest = min(least, (1 - sum(chances.values())) / max(len(unseen), 1))
    chances |= dict.fromkeys(unseen, max(rest, _UNSEEN))
    return {f"p_{name}": chance / sum(chances.values()) for name, chance in chances.items()}
