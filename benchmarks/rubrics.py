"""Buying for ratings and tags: `auto` replays real teams, scored against a held-out vote.

One person's answers to each task are held out, and every method of a seed meets the same draws.
Give `ratings`, `tags` or both, and the number of seeds.
"""

import sys
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest

import numpy as np

from adaptive.data.answers import Answers
from adaptive.data.table import Form, Table
from adaptive.data.terms import Terms
from adaptive.data.votes import NO_LABEL
from adaptive.engine.engine import Engine
from adaptive.engine.labels import final_labels
from adaptive.engine.planner import make_parts
from adaptive.estimators.auto import Auto
from adaptive.estimators.beliefs import Beliefs
from adaptive.io.loader import load
from adaptive.io.options import ReadOptions
from adaptive.supplies.replay import Replay
from benchmarks.common import CROWDS, in_parallel, margin, print_table

JUDGED = CROWDS.parent / "judged"
RATINGS = ("summeval", "stars", "empathy", "stories", "rubric", "abuse-level")
TAGS = ("framing", "abuse-tags")
RATING_BUDGETS = (0.25, 0.5, 1, 1.25, 1.5, 1.75, 2)
TAG_BUDGETS = (1.25, 1.5)
FIXED = "fixed(estimator=auto)"


@cache
def recording(name, models):
    if not (folder := JUDGED / name).is_dir():
        sys.exit("This benchmark needs the public sets in ../shared/judged.")
    files = sorted(map(str, folder.glob("model-*.csv"))) if models else []
    return load(folder / "label.csv", ReadOptions(ordered=name in RATINGS), model=files or None)


def table_of(whole, rows, questions=None):
    """These purchases, for all questions with the models' answers, or for some without."""
    numbers = np.arange(len(whole.questions)) if questions is None else np.array(questions)
    table = Table([whole.rubric[number] for number in numbers])
    table.add_tasks(whole.tasks)
    for source in np.unique(whole.purchases[:, 1]):
        table.worker(whole.sources[source])
    workers = [table.worker(whole.sources[source]) for source in rows[:, 1]]
    labels = rows[:, 2 + (numbers if len(numbers) > 1 else numbers[0])]
    table.add(Answers.of(rows[:, 0], workers, labels))
    for answers in whole.answers(table, [Form.MODEL]) if questions is None else ():
        table.add(answers)
    return table


def hold_out(data, seed, *, whole_answers=False):
    """The other votes of the tasks that have three or more, and the held-out labels."""
    table = data.table.part(np.flatnonzero(data.table.counts > 2))
    rows = np.random.default_rng(seed).permutation(table.purchases)
    first = np.unique(rows[:, 0], return_index=True)[1]
    rest = np.delete(rows, first, axis=0)
    if whole_answers:
        rest = rest[(rest[:, 2:] != NO_LABEL).all(axis=1)]
    return replace(data, table=table_of(table, rest), truth=None), rows[first, 2:]


def replayed(data, policy, votes, seed):
    """The labels, and the engine's table."""
    tasks = len(data.table.tasks)
    terms = Terms(budget=round(votes * tasks), expected_tasks=tasks)
    engine = Engine(data.table.rubric, terms, *make_parts(policy, None), seed=seed)
    return Replay(data, seed).run(engine, None).labels, engine.table


def squared_error(table, scores, held):
    """As a share of that of always giving the question's mean, averaged over the questions."""
    shares = []
    for question, score, label in zip(table.questions, scores, held.T, strict=True):
        rating = question.values[label[given := label != NO_LABEL]]
        shares.append(np.mean((score[given] - rating) ** 2) / rating.var())
    return np.mean(shares)


def plain_means(table):
    for question in table.questions:
        counts, totals = question.counts.values, question.support.values @ question.values
        yield np.where(counts, totals / counts.clip(1), totals.sum() / counts.sum())


def rating_trial(name, models, seed):
    """The errors of the mean of two votes, of `fixed` at 1.5, and of `auto` at each budget."""
    data, held = hold_out(recording(name, models), seed)
    two = replayed(data, "fixed", 2, seed)[1]
    order = [two.task_index[task] for task in data.table.tasks]
    runs = [(FIXED, 1.5), *(("auto", votes) for votes in RATING_BUDGETS)]
    scores = [[own.score for own in replayed(data, *run, seed)[0].each] for run in runs]
    means = [mean[order] for mean in plain_means(two)]
    return [squared_error(two, own, held) for own in (means, *scores)]


def votes_to_match(target, errors):
    """The budget from which `auto` stays at or under the target. Infinite if there is none."""
    worst_from = np.maximum.accumulate(errors[::-1])
    return np.interp(target, worst_from, RATING_BUDGETS[::-1], left=np.inf)


def with_margin(values, places=3, sign=""):
    if not np.isfinite(values).all():
        return f"over {RATING_BUDGETS[-1]} on {np.isinf(values).sum()} of {len(values)} seeds"
    return f"{np.mean(values):{sign}.{places}f} ± {margin(values):.{places}f}"


def rating_rows(seeds, names=RATINGS):
    for name in names:
        for models in (False, True)[: 1 + any((JUDGED / name).glob("model-*.csv"))]:
            trials = np.array(in_parallel(rating_trial, [(name, models, n) for n in range(seeds)]))
            two, fixed, auto = trials[:, 0], trials[:, 1], trials[:, 2:]
            needed = np.array([*map(votes_to_match, two, auto)])
            least = needed.max() == RATING_BUDGETS[0]
            even = auto[:, RATING_BUDGETS.index(1.5)]
            yield (
                name,
                "yes" if models else "no",
                f"{two.mean():.3f}",
                f"{RATING_BUDGETS[0]} or fewer" if least else with_margin(needed, 2),
                f"{even.mean():.3f}",
                with_margin(even - fixed, sign="+"),
            )


def wishes(data, tag, seed):
    """The task and the worker of each vote that `auto` buys for one tag alone, in order."""
    whole = data.table
    alone = replace(data, table=table_of(whole, whole.purchases, [tag]))
    own = replayed(alone, "auto", max(TAG_BUDGETS), seed)[1]
    return [
        (whole.task_index[own.tasks[task]], whole.source_index[own.sources[worker]])
        for task, worker, _ in own.purchases.tolist()
    ]


def labels_alone(table, pairs, tag):
    pairs = set(pairs)
    rows = table.purchases[[(task, worker) in pairs for task, worker, *_ in table.purchases]]
    return final_labels(Beliefs(Auto(), table_of(table, rows, [tag])))


def tag_trial(name, seed):
    """Budgets × methods × (the share of labels unlike the held-out vote, and the Brier score).

    Each tag alone runs its own `auto`, and the tags take turns to name the next answer until the
    budget is gone. An answer that several want is paid for once, and every tag gets to use it.
    The last method is a bound that nobody can buy: each tag has the whole budget to itself.
    """
    data, held = hold_out(recording(name, False), seed, whole_answers=True)
    table, given = data.table, held != NO_LABEL
    tags = range(len(table.questions))
    wanted = [wishes(data, tag, seed) for tag in tags]
    in_turn = [*dict.fromkeys(filter(None, chain(*zip_longest(*wanted))))]

    def errors(each):
        labels = np.column_stack([own.label_index for own in each])
        chances = np.column_stack([own.probabilities[:, 0] for own in each])
        return (labels != held)[given].mean(), ((chances - (held == 0)) ** 2)[given].mean()

    found = []
    for votes in TAG_BUDGETS:
        count = round(votes * len(table.tasks))
        methods = [replayed(data, own, votes, seed)[0].each for own in ("auto", "fixed", FIXED)]
        methods.append([labels_alone(table, in_turn[:count], tag) for tag in tags])
        methods.append([labels_alone(table, wanted[tag][:count], tag) for tag in tags])
        found.append([*map(errors, methods)])
    return found


def tag_rows(seeds):
    for name in TAGS:
        trials = 100 * np.array(in_parallel(tag_trial, [(name, seed) for seed in range(seeds)]))
        for number, measure in enumerate(("unlike, %", "Brier × 100")):
            for place, votes in enumerate(TAG_BUDGETS):
                auto, *rivals = trials[:, place, :, number].T
                gaps = (with_margin(rival - auto, 2, "+") for rival in rivals)
                yield name, measure, votes, f"{auto.mean():.2f}", *gaps


def main(*arguments):
    seeds = next((int(word) for word in arguments if word.isdigit()), 10)
    if "tags" not in arguments or "ratings" in arguments:
        header = ("Mean of two", "Votes to match it", "`auto` at 1.5", "Less `fixed` + `auto`")
        print_table(("Set", "Models", *header), rating_rows(seeds))
    if "ratings" not in arguments or "tags" in arguments:
        print("Each rival's error less that of `auto`:\n")
        rivals = ("`fixed`", "`fixed` + `auto`", "Each tag alone", "Each with the whole budget")
        print_table(("Set", "Error", "Votes", "`auto`", *rivals), tag_rows(seeds))


if __name__ == "__main__":
    from benchmarks import rubrics  # other processes cannot find a cached function in __main__

    rubrics.main(*sys.argv[1:])
