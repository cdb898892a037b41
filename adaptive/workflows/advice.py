"""Whether a round of votes is worth its price, or an expert's checks are the better buy."""

from collections.abc import Callable, Sequence

import numpy as np

from adaptive.data.arrays import Floats, Ints, across, softmax
from adaptive.data.votes import Votes
from adaptive.engine.labels import Labels
from adaptive.estimators.estimator import Estimate, vote_weight
from adaptive.reporting.jobs.next_round import Advice, Reason

USUAL_EXPERT_PRICE = 10.0  # in votes
# A second vote seldom changes a label, but leads to a third that does.
_ROUNDS_AHEAD = (1, 2, 4)
_DRAWS, _CELLS = 32, 200_000  # the most imagined rounds, and the most numbers in all of them
_WIDTH = 3.29  # of a 90% interval, in standard deviations

# Each task's error, and how far more votes on some tasks lower it in each imagined round.
_Doubt = tuple[Floats, Callable[[Ints, Ints], Floats]]


def advise(
    labels: Labels,
    bought: Sequence[int],
    referred: Sequence[int],
    accuracy: float | None,
    vote_price: float,
    expert_votes: float | None,
    ratings: Sequence[Votes] = (),
) -> Advice:
    """Weigh a round that has `bought` a vote for each entry, and `referred` tasks to the expert.

    Without an `accuracy` to certify, a round saves the checks that would correct as much.
    A vote and a check each cover a whole task, so its error is the mean over the questions.
    `ratings` has each question's votes, which a scale needs.
    """
    price = vote_price * (expert_votes or USUAL_EXPERT_PRICE)  # of one check
    votes = np.bincount(np.array(bought, int), minlength=len(labels.each[0]))
    to_expert = np.isin(np.arange(len(votes)), referred)
    doubts = [
        _of_classes(part) if part.score is None else _of_scores(part, ratings[n], accuracy)
        for n, part in enumerate(labels.each)
    ]
    error, tasks = np.mean([own for own, _ in doubts], axis=0), np.flatnonzero(votes)
    now = None if accuracy is None else _checks(error, accuracy)

    def outlook(rounds: int) -> tuple[float, float]:
        """The labels corrected, and the checks saved."""
        each = [drops_after(tasks, rounds * votes[tasks]) for _, drops_after in doubts]
        draws = max(map(len, each))
        drops = np.mean([np.resize(own, (draws, len(tasks))) for own in each], axis=0)
        later = np.where(to_expert, 0, error)
        corrected = error[to_expert].sum() + np.minimum(drops.mean(axis=0), later[tasks]).sum()
        if accuracy is None or now is None:
            fixed_by_checks = np.append(0, np.sort(error)[::-1].cumsum())
            return corrected, float(np.interp(corrected, fixed_by_checks, range(len(error) + 1)))
        checks = []
        for drop in drops:
            later[tasks] = np.clip(error[tasks] - drop, 0, 1) * ~to_expert[tasks]
            checks.append(_checks(later, accuracy))
        return corrected, max(now - float(np.mean(checks)), 0)

    def cost(rounds: int) -> float:
        return float(rounds * votes.sum() * vote_price + len(referred) * price)

    corrected, saved = outlook(1)
    sources = np.array(labels.sources or ["none"] * len(labels))
    reason: Reason = "does_not_pay"
    if not cost(1):
        reason = "unwanted"
    elif labels.why_unchecked == "presumed":  # and so would any gain be
        reason = "untested"
    elif ((labels.votes == 0) & (sources == "none")).reshape(len(votes), -1)[tasks].any():
        reason = "guesses"
    elif saved * price > cost(1):
        reason = "pays"
    elif any(outlook(rounds)[1] * price > cost(rounds) for rounds in _ROUNDS_AHEAD[1:]):
        reason = "pays_later"
    removed = max(float(corrected / error.sum()), 0.0) if error.any() else 0.0
    return Advice(
        reason=reason,
        cost=round(cost(1), 6),
        labels_corrected=round(max(0.0, float(corrected)) * len(doubts), 1),
        error_removed=None if labels.score is None else round(removed, 4),
        checks_saved=round(saved, 1),
        expert_price=round(price, 6),
        expected_checks=None if now is None or reason == "untested" else round(now),
        within_one=accuracy is not None and labels.score is not None,
        price_assumed=not expert_votes,
        in_votes=vote_price == 1,
        single_votes=bool(not any(p.models for p in labels.each) and np.median(labels.votes) == 1),
    )


def nothing_to_buy(reason: Reason, vote_price: float, expert_votes: float | None) -> Advice:
    """The advice where there is no round to weigh."""
    price = vote_price * (expert_votes or USUAL_EXPERT_PRICE)
    return Advice(reason=reason, expert_price=round(price, 6))


def _checks(error: Floats, accuracy: float) -> float:
    from adaptive.theory.audit import expected_checks  # SciPy's statistics are slow to load

    return expected_checks(1 - error, accuracy)


def _of_classes(labels: Labels) -> _Doubt:
    """The error is the chance of a wrong label."""
    return (
        1 - labels.confidence,
        lambda tasks, more: _drops(labels.estimate, tasks, labels.votes[tasks], more),
    )


def _of_scores(labels: Labels, votes: Votes, accuracy: float | None) -> _Doubt:
    """The error is the score's variance as a share of the question's, so a near miss is small.

    With an `accuracy` to certify, it is the chance that the label is more than one step off.
    """
    score, low, high, values = labels.score, labels.low, labels.high, votes.values
    assert score is not None
    assert low is not None
    assert high is not None
    assert values is not None
    variance = ((high - low) / _WIDTH) ** 2
    spread = max(score.var() + variance.mean(), 1e-12)
    error = np.minimum(variance / spread, 1)
    if accuracy is not None:
        steps = np.abs(np.arange(len(values)) - labels.label_index[:, None])
        error = (labels.probabilities * (steps > 1)).sum(axis=1)
    misses = (values[votes.label] - score[votes.task]) ** 2 + variance[votes.task]
    noise = max(misses.mean(), 1e-12) if len(misses) else spread

    def drops_after(tasks: Ints, more: Ints) -> Floats:
        told = more * variance[tasks]
        return np.asarray(error[tasks] * told / (told + noise))[None]

    return error, drops_after


def _drops(estimate: Estimate, tasks: Ints, held: Ints, votes: Ints) -> Floats:
    """Imagined rounds × tasks: how far `votes` more would lower each task's chance of error."""
    if not len(tasks):
        return np.zeros((1, 0))
    rng, weights = np.random.default_rng(0), estimate.log_weights[tasks]
    joint, guess = estimate.joint(weights), 1 / estimate.n_classes
    advantage = (estimate.accuracy_of_pool(0) - guess) * estimate.levels_of_clarity(0)
    right = np.clip(guess + advantage, guess, 0.999)  # at each level of clarity
    wrong = (1 - right) / (estimate.n_classes - 1)
    weight, rows = vote_weight(right, estimate.n_classes), np.arange(len(tasks))
    before = np.log(joint + 1e-300) + votes[:, None, None] * np.log(wrong)[:, None]
    ends, label = joint.reshape(len(tasks), -1).cumsum(axis=1), joint.sum(axis=1).argmax(axis=1)
    drops, gains = [], []
    for _ in range(int(np.clip(_CELLS // max(joint.size, len(estimate.log_weights)), 1, _DRAWS))):
        state = (ends[:, :-1] < rng.random((len(tasks), 1))).sum(axis=1)
        level, truth = np.divmod(state, estimate.n_classes)
        chances = np.repeat(wrong[level, None], estimate.n_classes, axis=1)
        chances[rows, truth] = right[level]
        seen = before + rng.multinomial(votes, chances)[:, None, :] * weight[:, None]
        after = softmax(seen.reshape(len(tasks), -1)).reshape(joint.shape).sum(axis=1)
        top = across(np.maximum, after)
        drops.append(top - joint[rows, :, label].sum(axis=1))
        gains.append(top - after[rows, label])
    # Both have the same expectation, and the gains have far less noise.
    centred = np.array(drops) + np.mean(gains) - np.mean(drops)
    return np.asarray(centred * estimate.reach(weights, held))
