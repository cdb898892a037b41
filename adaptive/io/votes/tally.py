"""From a layout's answers to arrays of votes and gold, with a reason for each record left out.

A layout only says which question each answer is to. Here each question is found to be a single
choice, a set of tags or free text, and one person's answers on one task become one vote.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptive.data import limits
from adaptive.data.arrays import Floats
from adaptive.data.errors import InputError
from adaptive.data.question import TAG_CLASSES, QuestionSpec
from adaptive.data.votes import NO_LABEL
from adaptive.io.layouts.common import NO_TICKS, is_ticked
from adaptive.io.layouts.records import PAID, REASONS, Records, in_words
from adaptive.io.options import ReadOptions, declared_classes
from adaptive.io.tables.lookalikes import (
    checked_ids,
    class_meant,
    is_apology,
    nulls_among_numbers,
    one_spelling,
    read_as_no_answer,
    refuse_non_classes,
)
from adaptive.io.tables.opening import too_many
from adaptive.io.tables.spelling import about, listed, named, natural_key
from adaptive.io.votes.guards import (
    abstentions,
    doubts_about_classes,
    doubts_about_labels,
    most_dropped,
    refuse_lost_votes,
    refuse_renamed_tasks,
    without_orders,
)
from adaptive.io.votes.pooled_tasks import refuse_pooled_tasks
from adaptive.io.votes.scales import declared_for, rating, shares
from adaptive.io.votes.sorting import Pile, Sorting
from adaptive.io.votes.tags import as_tags, tag_name, ticks_in
from adaptive.io.votes.vote_file import Codes, VoteFile


class _Asked(NamedTuple):
    spec: QuestionSpec
    codes: Codes  # the pile's rows that stand
    label: Codes
    gold: dict[str, str]


def tally(records: Records, options: ReadOptions, allow_empty: bool = False) -> VoteFile:
    """The votes among the records. Raises `InputError` if they seem to have been misread."""
    seen, place = Sorting(records, options.markers), records.place
    piles = _class_questions(seen, records, options)
    for reason, row in piles[0].first_without_id.items():
        count = sum(pile.dropped[reason] for pile in piles)
        records.warn(f"dropped a record {REASONS[reason]} ({count:,} in all).", row)
    measures = seen.measures(by_day=options.latest)
    settling = _Settling(records, options, seen, measures[1], len(piles))
    asked = [question for pile in piles for question in settling.questions(pile)]
    dropped = sum((pile.dropped for pile in piles), records.dropped)
    if not settling.kept and not allow_empty:
        cause = f"All records were dropped: {in_words(dropped)}" if dropped else "It has no records"
        raise InputError(f"{place}: has no votes. {cause}. A vote needs a task, worker and label.")
    if settling.kept and (empty := [q.spec.name for q in asked if not q.spec.classes]):
        if options.questions and not allow_empty:
            raise InputError(f"{place}: {listed(empty)} has no votes. Leave it out of --question.")
        if not options.questions:
            records.warn(
                f"passed over {listed(empty)}, where no answer has just one label. If people may "
                "choose several, add --tags."
            )
            asked = [question for question in asked if question.spec.classes]
    asked = _with_both_answers(asked)
    votes, label = _joined(asked, len(seen.workers))
    tasks, task = _in_order(settling.tasks, votes[:, 0])
    workers, worker = _in_order(settling.workers, votes[:, 1])
    for noun, ids in (("task", tasks), ("worker", workers)):
        column = records.columns.get(noun, "")
        flag = named(column) if column and records.layout != "wide" else "NAME"
        is_named = getattr(options, f"{noun}_column") is not None
        for doubt in checked_ids(noun, ids, place, flag, named=is_named):
            records.warn(doubt)
    for doubt in most_dropped(dropped, settling.kept, records.how_to_choose_labels):
        records.warn(doubt)
    contents = without_orders({name: data for name, data in records.contents.items() if name})
    if options.task_column is None:
        refuse_renamed_tasks(contents, records.layout, records.columns.get("task", ""), place)
    seconds, finished_at, price = (None if part is None else part[votes[:, 3]] for part in measures)
    rubric = _with_distinct_names([question.spec for question in asked])
    tried = [attempt for pile in piles for attempt in pile.tried]
    in_vain = _in_vain(tried, seen, _pairs(votes, len(seen.workers)))
    paid = piles[0].paid_in_vain
    if len(piles) > 1:  # a person who skips one question is paid for the others
        tried, paid = in_vain, len({(t, who) for t, who, reason in in_vain if reason in PAID})
    return VoteFile(
        layout=records.layout,
        tasks=tasks,
        workers=workers,
        rubric=rubric,
        task=task,
        worker=worker,
        label=label,
        records=settling.kept + dropped.total(),
        dropped={reason: dropped[reason] for reason in REASONS if dropped[reason]},
        warnings=[*dict.fromkeys(records.warnings)],
        golds={spec.name: q.gold for spec, q in zip(rubric, asked, strict=True) if q.gold},
        seconds=seconds,
        finished_at=finished_at,
        price=price,
        unvoted=sorted(seen.tasks.keys() - tasks, key=natural_key),
        columns=records.columns,
        contents=contents,
        paid_in_vain=paid + max(pile.dropped["repeat_pair"] for pile in piles),
        tried=[(task, who) for task, who, _ in tried],
        blank=[(task, who) for task, who, reason in in_vain if reason == "no_label"],
    )


def _class_questions(seen: Sorting, records: Records, options: ReadOptions) -> list[Pile]:
    """Unless they were asked for by name, free text and questions with no answer are left out."""
    names = [*(records.questions or seen.piles)] or [""]
    piles = [seen.piles.get(name) or Pile(name, records) for name in names]
    if len(piles) > 1 and not (options.questions or options.label_column):
        answered = [pile for pile in piles if pile.labels.keys() - {NO_TICKS}] or piles
        piles = [pile for pile in answered if not _is_free_text(pile, options)] or answered[:1]
        if texts := [pile.name for pile in answered if pile not in piles]:
            records.warn(
                f"passed over {listed(texts)} as free text. To read a question all the same, name "
                "each one that you want with --question NAME."
            )
    for pile in piles:
        if pile.overflow:
            raise pile.overflow
    names = [pile.name for pile in piles]
    headers = [*filter(None, map(records.questions.get, names))]
    for part, texts in (("question", names), ("label", headers)):
        if records.columns.get(part) == "":
            records.columns[part] = texts[0] if len(texts) == 1 else listed(texts, 10)
    return piles


def _is_free_text(pile: Pile, options: ReadOptions) -> bool:
    """Classes come again and again, and what people type hardly does."""
    uses = np.bincount(np.asarray(pile.codes)[2::4]).tolist()
    counts: Counter[str] = Counter()
    for text, n in zip(pile.labels, uses, strict=True):
        counts.update(dict.fromkeys(ticks_in(text), n))
    if pile.overflow or not counts:
        return bool(pile.overflow)
    if None not in map(rating, counts) or declared_for(pile.name, options, counts) >= {*counts}:
        return False
    once = [text for text, n in counts.items() if n == 1]
    is_prose = sum(len(text.split()) for text in once) > 2 * len(once) > 0
    return len(once) > (0.25 if is_prose else 0.5) * counts.total() and (is_prose or len(once) > 7)


class _Settling:
    """Turns each pile into a question, or into one for each tag."""

    def __init__(
        self,
        records: Records,
        options: ReadOptions,
        seen: Sorting,
        times: Floats | None,
        n_piles: int,
    ) -> None:
        self.tasks, self.workers, self.kept = [*seen.tasks], [*seen.workers], 0
        self._records, self._options, self._times, self._n_piles = records, options, times, n_piles

    def questions(self, pile: Pile) -> list[_Asked]:
        records, options = self._records, self._options
        place = about(records.place, pile.name, self._n_piles)
        codes = np.asarray(pile.codes).reshape(-1, 4)
        declared = declared_for(pile.name, options, pile.labels)
        if nulls := nulls_among_numbers(pile.labels.keys() - {NO_TICKS}, declared):
            codes = self._without(pile, nulls, codes, "missing_marker")
            records.warn(read_as_no_answer(nulls))
        if not (options.ordered or "-1" in declared):
            undeclared = {
                x: n for x, n in _counts(pile, codes).items() if x not in declared or x.isdigit()
            }
            minus = abstentions(records, undeclared, self.workers)
            codes = self._without(pile, minus, codes, "missing_marker")
        if refusals := [x for x in pile.labels if is_apology(x, declared)]:
            codes = self._without(pile, refusals, codes, "missing_marker")
            records.warn(f"{listed(refusals, 2)} declines to answer, and was read as no answer.")
        counts = _counts(pile, codes)
        # Beside other questions, --tags is for those that show any sign of it.
        is_sure = options.tags and pile.name not in records.tag_of
        is_sure &= self._n_piles == 1 or any(ticks_in(t) not in ([t], []) for t in counts)
        # Elsewhere an empty set may be no more than a blank.
        has_lists = records.layout == "long" and not any(records.questions.values())
        sets = as_tags(counts, declared, is_sure=is_sure, empty_is_written=has_lists)
        if sets and (tags := self._tags(pile, codes, sets, place)):
            return tags
        several = [text for text in pile.labels if NO_TICKS in text and text != NO_TICKS]
        codes = self._without(pile, several, codes, "multi_label")
        codes = self._without(pile, [NO_TICKS] * (NO_TICKS in pile.labels), codes, "no_label")
        spelt, respelt = one_spelling(_counts(pile, codes), declared, place)
        records.warnings += respelt
        spellings = [spelt.get(text, text) for text in pile.labels]
        codes = self._first_of_each(pile, codes, _in_order(spellings, codes[:, 2])[1], place)
        classes, label = _in_order(spellings, codes[:, 2])
        task = codes[:, 0]
        if (group := records.tag_of.get(pile.name)) is not None:
            label = np.array([TAG_CLASSES.index(name) for name in classes], np.int32)[label]
            classes = [*TAG_CLASSES]
        elif self._n_piles == 1:
            for doubt in doubts_about_labels(records, options, declared, classes, task, label):
                records.warn(doubt)
        else:
            fix = records.how_to_choose_labels
            doubts = doubts_about_classes(place, fix, classes, declared, task, label)
            records.warnings += [f"{place}: {doubt}" for doubt in doubts]

        def gold_and_given(gold: dict[str, str]) -> list[tuple[str, str]]:
            votes = zip(map(self.tasks.__getitem__, task.tolist()), label.tolist(), strict=True)
            return [(gold[name], classes[given]) for name, given in votes if name in gold]

        rated = [x for x in pile.gold.answers.values() if options.ordered and rating(x) is not None]
        gold = pile.gold.settle(classes, declared.union(rated), gold_and_given)
        return [_Asked(QuestionSpec((*classes,), pile.name, tag_of=group), codes, label, gold)]

    def _tags(
        self, pile: Pile, codes: Codes, sets: dict[str, list[str]], place: str
    ) -> list[_Asked]:
        """A tag that somebody did not tick is their no."""
        records, declared = self._records, declared_classes(self._options)
        uses: Counter[str] = Counter()
        for text, n in _counts(pile, codes).items():
            uses.update(dict.fromkeys({*sets[text]} - self._options.markers, n))
        spelt, respelt = one_spelling(uses, declared, place)
        tags = sorted(
            {*spelt.values(), *(declared if shares(declared, uses) else ())}, key=natural_key
        )
        if not tags:
            return []
        if len(tags) > limits.MAX_QUESTIONS:
            raise too_many(place, limits.MAX_QUESTIONS, "tags")
        refuse_non_classes(tags, declared, place, records.how_to_choose_labels)
        group = pile.name or (records.columns["label"] if records.layout == "long" else "label")
        records.warnings += respelt
        if not self._options.tags:
            records.warn(
                f"{named(group)} has several labels in an answer, so {listed(tags)} were read as "
                "tags, each a yes-or-no question. Add --tags to confirm that."
            )
        if not pile.name and pile.dropped["no_label"]:
            records.warn("an empty cell is no answer. Where somebody found no tag, write [].")
        chosen = [{spelt.get(tag) for tag in sets.get(text, ())} for text in pile.labels]
        ticked = np.array([[tag in own for tag in tags] for own in chosen], np.int32)
        same = np.unique(ticked, axis=0, return_inverse=True)[1].ravel()
        codes = self._first_of_each(pile, codes, same.astype(np.int32)[codes[:, 2]], place)
        right = {
            task: {class_meant(tag, tags) for tag in ([text] if text in tags else ticks_in(text))}
            for task, text in pile.gold.answers.items()
            if task not in pile.gold.disputed
        }
        return [
            _Asked(
                QuestionSpec(TAG_CLASSES, tag, tag_of=group),
                codes,
                ticked[codes[:, 2], at],
                {task: TAG_CLASSES[tag in own] for task, own in right.items() if None not in own},
            )
            for at, tag in enumerate(tags)
        ]

    def _without(self, pile: Pile, labels: list[str], codes: Codes, reason: str) -> Codes:
        if not labels:
            return codes
        out = np.isin(codes[:, 2], [pile.labels[label] for label in labels])
        pile.tried += [(self.tasks[t], self.workers[w], reason) for t, w in codes[out, :2].tolist()]
        pile.dropped[reason] += int(out.sum())
        pile.paid_in_vain += int(out.sum())
        return np.compress(~out, codes, axis=0)

    def _first_of_each(self, pile: Pile, codes: Codes, given: Codes, place: str) -> Codes:
        """Each person's first or last answer. Equal or unknown times go by the file's order."""
        pairs, order = _pairs(codes, len(self.workers)), np.arange(len(codes))
        step = -1 if self._options.latest else 1
        order = order[::step]
        if self._times is not None:
            order = order[np.argsort(step * self._times[codes[order, 3]], stable=True)]
        distinct, first = np.unique(pairs[order], return_index=True)
        keep, changed = order[first], 0
        if len(keep) < len(codes):
            pile.dropped["repeat_pair"] = len(codes) - len(keep)
            changed = int((given[keep[np.searchsorted(distinct, pairs)]] != given).sum())
        times = self._records.columns.get("finished")
        if changed and self._options.latest and times and self._times is None:
            raise InputError(
                f"{place}: --latest needs the times in {named(times)}, which cannot be read. Write "
                "them as 2024-03-04 09:05, or remove the column to go by the order of the rows."
            )
        if not self.kept:
            refuse_pooled_tasks(self._records, self._options, len(keep) < len(codes))
        changed *= not self._options.latest  # which says that they are second thoughts
        refuse_lost_votes(pile.dropped + self._records.dropped, len(keep), changed, place)
        self.kept += len(keep)
        return np.take(codes, np.sort(keep), axis=0)


def _with_both_answers(asked: list[_Asked]) -> list[_Asked]:
    """A rare yes may never have been given, but is a class if it is one of another question."""
    pairs = {q.spec.classes for q in asked if {*map(is_ticked, q.spec.classes)} == {True, False}}
    both: dict[tuple[str, ...], tuple[str, ...]] = {
        (name,): pair for pair in sorted(pairs) if len(pair) == 2 for name in pair
    }
    return [
        q._replace(
            spec=replace(q.spec, classes=pair), label=q.label + pair.index(q.spec.classes[0])
        )
        if (pair := both.get(q.spec.classes))
        else q
        for q in asked
    ]


def _counts(pile: Pile, codes: Codes) -> dict[str, int]:
    uses = np.bincount(codes[:, 2], minlength=len(pile.labels)).tolist()
    return {text: count for text, count in zip(pile.labels, uses, strict=True) if count}


def _pairs(codes: Codes, n_workers: int) -> NDArray[np.int64]:
    return codes[:, 0].astype(np.int64) * n_workers + codes[:, 1]


def _joined(asked: Sequence[_Asked], n_workers: int) -> tuple[Codes, Codes]:
    """The codes of one answer for each task and worker, in the file's order, and all its labels."""
    if len(asked) == 1:
        return asked[0].codes, asked[0].label
    codes = np.concatenate([*{id(question.codes): question.codes for question in asked}.values()])
    pairs, first = np.unique(_pairs(codes, n_workers), return_index=True)
    label = np.full((len(pairs), len(asked)), NO_LABEL, np.int32)
    for column, question in zip(label.T, asked, strict=True):
        column[np.searchsorted(pairs, _pairs(question.codes, n_workers))] = question.label
    order = np.argsort(codes[first, 3])
    return codes[first[order]], label[order]


def _in_vain(
    tried: list[tuple[str, str, str]], seen: Sorting, voted: NDArray[np.int64]
) -> list[tuple[str, str, str]]:
    """The attempts of those who have no vote on the task."""
    tasks, workers = seen.tasks, seen.workers
    pairs = [tasks[t] * len(workers) + workers[w] if w in workers else -1 for t, w, _ in tried]
    return [attempt for attempt, has in zip(tried, np.isin(pairs, voted), strict=True) if not has]


def _with_distinct_names(rubric: list[QuestionSpec]) -> list[QuestionSpec]:
    uses = Counter(spec.name.casefold() for spec in rubric)
    return [
        replace(spec, name=tag_name(spec.tag_of, spec.name))
        if spec.tag_of is not None and uses[spec.name.casefold()] > 1
        else spec
        for spec in rubric
    ]


def _in_order(texts: list[str], codes: Codes) -> tuple[list[str], Codes]:
    """The texts that `codes` uses, in natural order, and the codes renumbered to match."""
    used = np.flatnonzero(np.bincount(codes)).tolist()
    # Not a set: a file's own order is often nearly sorted.
    ordered = sorted(dict.fromkeys(texts[code] for code in used), key=natural_key)
    position = {text: index for index, text in enumerate(ordered)}
    return ordered, np.array([position.get(text, -1) for text in texts], np.int32)[codes]
