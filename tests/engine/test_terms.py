"""Each of the buyer's terms, at its edge."""

import pytest

from adaptive import Campaign, Gold, Policy, Pool, Terms

GOLD = {f"g{n}": "cat" for n in range(4)}


class Greedy(Policy):
    """Asks for everything, so that only the campaign's rules hold it back."""

    def fill(self, page):
        page.add_all(range(self.view.n_tasks))


def campaign(log=None, **terms):
    job = Campaign(["cat", "dog"], Terms(**{"budget": 100, **terms}), policy=Greedy(), log=log)
    job.add_tasks(list("abcdef"))
    return job


def answer(job, worker, limit):
    page = job.ask(worker, limit)
    job.tell([(task, worker, "cat") for task, _ in page])
    return [kind for _, kind in page]


def test_the_fee_is_paid_on_a_price_for_one_kind_too():
    job = campaign(pools=(Pool(price=2, prices={"gold": 1}),), fee=0.25, gold=Gold(first=1))
    job.add_gold(GOLD)
    assert answer(job, "ann", 2) == ["vote", "gold"]
    assert job.spent == 2.5 + 1.25


def test_gold_is_not_bought_with_money_that_has_gone():
    job = campaign(budget=4)
    job.add_gold(GOLD)
    assert answer(job, "ann", 6) == ["vote", "vote", "gold", "gold"]
    assert job.spent == 4


def test_a_workers_cap_counts_earlier_pages():
    job = campaign(max_tasks_per_worker=3)
    assert [len(answer(job, "ann", 2)) for _ in range(3)] == [2, 1, 0]


def test_an_expired_assignment_does_not_count_toward_a_workers_cap():
    job = campaign(max_tasks_per_worker=2)
    job.expire(job.ask("ann", 2)[0].task, "ann")
    assert len(job.ask("ann", 2)) == 1


@pytest.mark.parametrize(("right", "banned"), [(1, True), (2, False), (3, False)])
def test_a_worker_is_banned_only_below_the_pass_mark(right, banned):
    job = campaign(gold=Gold(first=4, ban_below=0.5))
    job.add_gold(GOLD)
    labels = ["cat"] * right + ["dog"] * (4 - right)
    page = job.ask("ann", 4)
    job.tell([(task, "ann", label) for (task, _), label in zip(page, labels, strict=True)])
    assert len(job.ask("ann", 1)) == (0 if banned else 1)


def test_an_exhausted_task_stays_so_after_a_restart(tmp_path):
    with campaign(tmp_path / "job.jsonl") as job:
        job.exhaust("c")
    with Campaign.resume(tmp_path / "job.jsonl", policy=Greedy()) as job:
        assert [task for task, _ in job.ask("ann", 6)] == list("abdef")
