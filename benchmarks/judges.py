"""How `judge` behaves on simulated teams: its intervals, its verdicts and its time.

Run as `python benchmarks/judges.py`. Three people each give the right one of three classes with
the chance 0.8, and else guess.
"""

import time

import numpy as np
import pandas as pd

import adaptive

TRIALS, RIGHT = 200, 0.8


def job(tasks: int, right: float, seed: int, teams: int = 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The votes, and the answers of a model that knows the class with the chance `right`."""
    rng = np.random.default_rng(seed)
    knows = rng.random((tasks, 4)) < [RIGHT, RIGHT, RIGHT, right]
    said = np.where(knows, rng.integers(3, size=(tasks, 1)), rng.integers(3, size=(tasks, 4)))
    labels, task = np.array(["cat", "dog", "fox"])[said], np.repeat(np.arange(tasks), 3)
    worker = 3 * (task % teams) + np.tile(np.arange(3), tasks)
    votes = pd.DataFrame({"task": task, "worker": worker, "label": labels[:, :3].ravel()})
    return votes, pd.DataFrame({"task": np.arange(tasks), "label": labels[:, 3]})


def main() -> None:
    print("tasks  model  passes  95% interval covers  false habits")
    for tasks, right in ((30, 0.8), (100, 0.8), (200, 0.8), (100, 0.9), (100, 0.6)):
        jobs = (job(tasks, right, seed) for seed in range(TRIALS))
        found = [adaptive.judge(votes, model=model).judges[0] for votes, model in jobs]
        true = (1 + 2 * RIGHT * right) / 3
        passes = np.mean([j.verdict == "can_replace" for j in found])
        covers = np.mean([(j.agreement_low or 0) <= true <= (j.agreement_high or 0) for j in found])
        habits = np.mean([bool(j.differences) for j in found])
        print(f"{tasks:5}  {right:5}  {passes:6.0%}  {covers:19.1%}  {habits:12.1%}")
    print("\n    votes  workers  CPU seconds for a million votes")
    for tasks in (10_000, 100_000):
        votes, model = job(tasks, RIGHT, 0, teams=tasks // 50)
        start = time.process_time()
        workers = adaptive.judge(votes, model=model).workers
        print(
            f"{len(votes):9,}  {workers:7,}  {(time.process_time() - start) / len(votes) * 1e6:.1f}"
        )


if __name__ == "__main__":
    main()
