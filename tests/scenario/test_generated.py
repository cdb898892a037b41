"""Whole scenarios, generated: each keeps the invariants or is refused for a stated reason."""

import io

from hypothesis import given, reject, settings
from hypothesis import strategies as st

from adaptive.data.errors import InputError
from adaptive.estimators import ESTIMATORS
from adaptive.experiments.run import simulate
from adaptive.policies import POLICIES
from adaptive.supplies.marketplace.crowds import CROWD_MODELS
from tests.scenario.invariants import run_and_check
from tests.scenario.keys import KEYS, ends
from tests.support import scenario


def one_of(*values):
    return st.sampled_from(values)


def some_of(**keys):
    return st.fixed_dictionaries({}, optional=keys)


def settings_of(prefix, part=""):
    """Up to two of a part's keys, each at an end of its range or at a usual value."""
    choices = [
        (key.name.removeprefix(prefix), value)
        for key in KEYS
        if key.name.startswith(prefix) and key.part == part and "shares" not in key.name
        for value in (*ends(key.schema), *_usual(key.schema))
        if not isinstance(value, list)
    ]
    return st.lists(st.sampled_from(choices), max_size=2).map(dict) if choices else st.just({})


def _usual(schema):
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    return [2, 3, 7] * ("integer" in types) + [0.6, 0.9] * ("number" in types)


@st.composite
def skills(draw, classes):
    model = draw(st.sampled_from([m for m in CROWD_MODELS if classes == 2 or m != "gaussian"]))
    skill = {"model": model, **draw(settings_of("pools.crowd.skill.", model))}
    if model == "fitted":
        rows = range(classes)
        skill["matrices"] = [[[0.3 / classes + 0.7 * (a == b) for a in rows] for b in rows]]
    share = one_of(0.1, 1 / 3)
    return skill | draw(some_of(spammers=share, one_answer=share, adversaries=share))


def pools(classes):
    price = one_of(1e-6, 0.013, 0.05, 1, 2.5)
    other = one_of(0.01, 0.3, 2)
    return some_of(
        price=price,
        prices=some_of(batch=other, filter=other, correct_label=other, gold=other),
        size=one_of(1, 2, 5, 30),
        visits_per_hour=one_of(0, 2, 20),
        burstiness=one_of(0.01, 1, 4),
        answers_per_visit=one_of(1, 100),
        seconds_per_answer=one_of(0.001, 300),
        abandon_share=one_of(0, 0.5),
        return_share=one_of(0, 0.8),
        return_hours=one_of(1e-6, 1),
        skill=skills(classes),
    )


@st.composite
def scenarios(draw):
    policy, estimator = draw(one_of(*POLICIES)), draw(one_of(*ESTIMATORS))
    learns = policy.startswith("pac-") or draw(one_of(False, False, False, True))
    classes = 2 if learns else draw(one_of(2, 3, 6))
    tasks = some_of(
        arrival=one_of("poisson", "bursts"),
        per_hour=one_of(10, 1e9),
        burst_size=one_of(1, 7),
        prelabel_accuracy=one_of(0, 0.8, 1),
    )
    caps = some_of(
        deadline_hours=one_of(1e-6, 0.2, 3),
        max_votes_per_task=one_of(1, 3),
        max_tasks_per_worker=one_of(1, 6),
    )
    table = {
        "seed": draw(st.integers(0, 1000)),
        "policy": policy,
        "policies": {policy: draw(settings_of(f"policies.{policy}."))},
        "estimators": {estimator: draw(settings_of(f"estimators.{estimator}."))},
        "tasks": {"count": draw(one_of(25, 1, 2, 9, 60)), "classes": classes, **draw(tasks)},
        "budget": {"votes_per_task": draw(one_of(4, 0, 0.4, 1, 2.5, 9)), **draw(caps)},
        "platform": draw(
            some_of(fee=one_of(0.175, 3), page_size=one_of(1, 100), expiry_minutes=one_of(0.001))
        ),
        "pools": draw(
            st.fixed_dictionaries({"crowd": pools(classes)}, optional={"experts": pools(classes)})
        ),
        **draw(some_of(estimator=st.just(estimator))),
    }
    if learns:
        concept = draw(one_of("threshold", "rectangle", "halfspace"))
        learning = {"concept": concept, "dimensions": draw(one_of(1, 3)), "test_examples": 50}
        return table | {"learning": learning}
    gold = some_of(
        questions=one_of(1, 5), first=one_of(1, 8), share=one_of(0, 1), ban_below=one_of(0, 1)
    )
    return table | draw(some_of(gold=gold))


def keeps_the_invariants(table, log):
    try:
        loaded = scenario(table)
    except InputError as error:
        if str(error).startswith(("test: policies.", "test: estimators.", "test: pools.")):
            reject()  # so that a refusal does not use up an example
        raise
    run_and_check(loaded, log)
    again = io.BytesIO()
    simulate(scenario(table), again)
    assert again.getvalue() == log.read_bytes()


@settings(max_examples=50)
@given(table=scenarios())
def test_any_scenario_keeps_the_invariants(table, tmp_path):
    keeps_the_invariants(table, tmp_path / "events.jsonl")
