import numpy as np
import pytest
from scipy.stats import norm

from adaptive import Policy
from adaptive.data.answers import Answers
from adaptive.data.errors import InputError
from adaptive.data.question import QuestionSpec
from adaptive.data.state import ANYONE
from adaptive.data.terms import Pool, Terms
from adaptive.engine.engine import Engine
from adaptive.engine.planner import make_parts
from adaptive.io.loader import Dataset
from adaptive.policies import POLICIES
from adaptive.policies.gains import fall_in_variance
from adaptive.testing import check_policy
from benchmarks import rubrics

SCALE = QuestionSpec(tuple("12345"), "quality", (1, 2, 3, 4, 5))
RUBRIC = [QuestionSpec(("no", "yes"), "rude"), QuestionSpec(tuple("abc"), "topic"), SCALE]
TASKS, WORKERS = 80, 12


def job(policy, rubric=RUBRIC, tasks=TASKS, estimator=None, **terms):
    terms = Terms(**{"budget": 4 * tasks, "expected_tasks": tasks} | terms)
    engine = Engine(rubric, terms, *make_parts(policy, estimator))
    engine.add_tasks([*map(str, range(tasks))])
    for worker in range(WORKERS):
        engine.table.worker(str(worker))
    return engine


def world(rubric=RUBRIC):
    """Only the last question is ever in doubt, and only on the first half of the tasks."""
    rng = np.random.default_rng(0)
    truth = np.column_stack([rng.integers(len(own.classes), size=TASKS) for own in rubric])
    said = np.repeat(truth[:, None], WORKERS, axis=1)
    guesses = rng.integers(len(rubric[-1].classes), size=(TASKS // 2, WORKERS))
    said[: TASKS // 2, :, -1] = guesses
    return truth, said


def run(engine, said):
    for visit in range(150):
        engine.state.time, worker = 300.0 * visit, visit % WORKERS
        if tasks := engine.deal(worker, 10).tasks:
            engine.receive(Answers.of(tasks, worker, said[tasks, worker]))
        engine.leave(worker)
    return engine.end()[0]


@pytest.mark.parametrize("policy", [name for name in POLICIES if not name.startswith("pac")])
def test_a_policy_labels_every_question(policy):
    engine, (truth, said) = job(policy, RUBRIC[:2]), world(RUBRIC[:2])
    labels = run(engine, said)
    assert engine.table.counts.sum() == engine.spent <= 4 * TASKS
    found = np.column_stack([own.label_index for own in labels.each])
    assert (found == truth)[TASKS // 2 :].mean() > 0.95
    hard, easy = engine.table.counts.reshape(2, -1).mean(axis=1)
    assert hard == easy if policy in ("fixed", "static", "threshold") else hard > easy


@pytest.mark.parametrize("policy", ["pac-baseline", "pac-interleave", "interleave(weighted=false)"])
def test_what_needs_one_label_refuses_a_rubric(policy):
    with pytest.raises(InputError, match="--question"):
        job(policy)


def told(engine, task, *answers):
    """Record each answer as another worker's, and give the policy's view."""
    labels = np.array(answers)
    engine.receive(Answers.of([task] * len(labels), np.arange(len(labels)), labels), "free")
    return engine.planner.policy.view


def test_a_task_is_seen_through_its_weakest_question():
    engine = job("fixed", RUBRIC[:2], tasks=4)
    told(engine, 0, (1, 0), (1, 2), (1, 2))
    told(engine, 1, (1, 2), (0, 2), (0, 2))
    told(engine, 2, (-1, 1), (-1, 1))  # the first question does not apply
    view = told(engine, 3, (1, 0), (0, 0))
    engine.receive(Answers.of([3], engine.table.buyer(), [(1, -1)]), "free")
    assert view.weakest().tolist() == [1, 0, 1, 1]
    assert view.support().tolist() == [[1, 0, 2], [2, 1, 0], [0, 2, 0], [2, 0, 0]]
    assert (view.leads().tolist(), view.labels().tolist()) == ([1, 1, 2, 2], [2, 0, 1, 0])
    assert view.probabilities([1, 0]).argmax(axis=1).tolist() == [0, 2]
    assert (view.answered(2), view.questions[0].answered(2)) == (2, 0)
    assert view.votes().label.tolist() == [0, 2, 2, 1, 0, 0, 1, 1, 0, 0]
    assert view.known().tolist() == [-1] * 4
    engine.receive(Answers.of([3], engine.table.buyer(), [(-1, 2)]), "free")
    assert view.known([3, 0]).tolist() == [1, -1]


class Reader(Policy):
    """It knows of one question only, and reads all that the documentation offers."""

    def start(self):
        self.heard = np.zeros(self.view.n_classes)

    def observe(self, news):
        for _, _, label in news.answered:
            assert label >= 0
            self.heard[label] += 1

    def fill(self, page):
        view = self.view
        assert view.votes().support.shape == view.probabilities().shape
        assert len(view.prelabels()) == len(view.labels()) == view.n_tasks
        doubted = np.flatnonzero((view.leads() < 2) & (view.known() < 0))
        page.add_all(sorted(doubted.tolist(), key=view.asked))

    def verdicts(self):
        return {0: int(self.view.support([0]).argmin())}


def test_a_plug_in_for_one_question_runs_on_several(monkeypatch):
    monkeypatch.setattr("adaptive.testing._CASES", ())
    monkeypatch.setattr("adaptive.testing._VISITS", 30)
    check_policy(Reader, rubric=True)
    engine = job(policy := Reader(), RUBRIC[:2], tasks=1)
    told(engine, 0, (1, 0), (1, 2), (1, 2))
    assert engine.labels().labels == ["yes", "b"]
    assert not policy.heard.any()


@pytest.mark.parametrize("estimator", ["majority", "auto"])
def test_a_near_miss_costs_less_of_the_lead(estimator):
    engine = job("delta", [SCALE], tasks=4, estimator=estimator)
    for task, ratings in enumerate([(2, 2, 2), (2, 2, 3), (2, 2, 0), (4, 2, 0)]):
        view = told(engine, task, *ratings)
    assert (np.diff(view.leads()) < 0).all()
    if estimator == "majority":
        assert view.leads() == pytest.approx([3, 2.5, 2, 1])


@pytest.mark.parametrize("policy", ["delta", "interleave"])
def test_blocks_go_to_far_misses_before_near_ones(policy):
    engine, workers = job(policy, [SCALE], budget=5 * TASKS), np.arange(WORKERS)
    sides = np.random.default_rng(0).integers(2, size=(TASKS, len(workers)))
    run(engine, sides * np.repeat([4, 1], TASKS // 2)[:, None])
    far, near = engine.table.counts.reshape(2, -1).mean(axis=1)
    assert far > 1.3 * near


def test_the_fall_in_variance_is_that_of_bayes_rule():
    grid = np.linspace(-12, 12, 2001)
    posteriors = [norm.pdf(grid, 0, 2**0.5) * norm.pdf(0.7, grid, 3**0.5) ** n for n in range(4)]
    variances = [np.cov(grid, aweights=weights, ddof=0) for weights in posteriors]
    falls = [fall_in_variance(np.array(2.0), np.array(3.0), before) for before in range(3)]
    assert falls == pytest.approx(-np.diff(variances))


def test_the_units_of_a_scale_change_no_purchase():
    bought = []
    for values in ((1, 2, 3, 4, 5), (0, 256, 512, 768, 1024)):
        engine = job("auto", [*RUBRIC[:2], QuestionSpec(SCALE.classes, "quality", values)])
        run(engine, world()[1])
        bought.append(engine.table.counts.tolist())
    assert bought[0] == bought[1]


def test_auto_adds_up_the_doubt_of_the_questions():
    tags = [QuestionSpec(("no", "yes"), name) for name in "abc"]
    engine = job("auto", tags, tasks=43, budget=1)
    for task in range(40):
        told(engine, task, *[[task % 2] * 3] * 3)
    for task, split in enumerate([(0, 0, 1), (1, 1, 1), (1, 1, 0)], 40):
        told(engine, task, (0, 0, 0), split)
    assert engine.deal(ANYONE, 1).tasks == [41]


def test_a_round_on_a_scale_evens_out_the_votes():
    engine, said = job("auto", budget=80), world()[1]
    for task in range(TASKS // 2):
        told(engine, task, *said[task + TASKS // 2, :4])
    counts = np.bincount(engine.deal(ANYONE, 80).tasks, minlength=TASKS)
    assert counts.tolist() == [0] * 40 + [2] * 40


@pytest.mark.parametrize(
    "policy", ["auto", "interleave", "interleave(estimator=usvt)", "threshold"]
)
@pytest.mark.parametrize("staffed", [False, True])
def test_experts_models_and_teams_serve_a_rubric(policy, staffed):
    crowd = Pool(wage=20, size=WORKERS) if staffed else Pool()
    pools = (
        crowd,
        Pool(name="experts", price=2, role="expert"),
        Pool(name="llm", price=0.1, role="model"),
    )
    team = {"wages_on_top": True, "team_votes": 2 * TASKS} if staffed else {}
    engine, (truth, said) = (
        job(policy, tasks=0, budget=240, expected_tasks=TASKS, pools=pools, **team),
        world(),
    )
    engine.add_tasks([*map(str, range(TASKS))], due=np.full(TASKS, 9000.0) if staffed else None)
    expert, model = engine.table.worker("expert", 1), engine.table.worker("llm", 2)
    for visit in range(40):
        engine.state.time, worker = 200.0 * visit, visit % WORKERS
        for source, labels in ((model, said[:, 0]), (worker, said[:, worker]), (expert, truth)):
            if tasks := engine.deal(source, 20).tasks:
                engine.receive(Answers.of(tasks, source, labels[tasks]))
    *classes, scale = engine.end()[0].each
    assert engine.spent <= 240
    assert engine.answers_by_pool()["experts"] > 0
    assert (np.column_stack([own.label_index for own in classes]) == truth[:, :2]).mean() > 0.97
    of_model = np.square(said[:, 0, 2] - truth[:, 2]).mean()
    assert np.square(scale.score - 1 - truth[:, 2]).mean() < 0.75 * of_model


def test_the_benchmark_holds_one_answer_out_of_the_replay():
    engine, said = job("fixed"), world()[1]
    for task in range(TASKS):
        told(engine, task, *said[task, :3])
    data, held = rubrics.hold_out(Dataset(engine.table), 0)
    assert data.table.counts.tolist() == [2] * TASKS
    support = data.table.questions[2].support.values + np.eye(5)[held[:, 2]]
    assert (support == engine.table.questions[2].support.values).all()
    assert rubrics.votes_to_match(
        0.5, np.array([0.9, 0.4, 0.7, 0.6, 0.4, 0.3, 0.2])
    ) == pytest.approx(1.375)
