"""What a random sample of known labels shows of each class, where there is no truth."""

from math import sqrt

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.table import Table
from adaptive.data.votes import NO_LABEL
from adaptive.engine.labels import Labels
from adaptive.estimators.totals import Sample, Sampler
from adaptive.reporting.jobs.labels import ClassScore
from adaptive.theory.estimates import ratio_of
from adaptive.theory.random_sample import FEWEST_SAMPLED, imbalance

_LEVEL = 0.95
_PLAUSIBLE = 2.5  # standard errors, within which the slow test could find nothing
_COMPARED = 10  # the commonest classes
_OTHERS = 20  # tasks for each sampled one. More would cost time and narrow nothing

Figures = dict[str, list[float]]  # by name: the value, and the ends of its interval


def known_samples(table: Table) -> list[Sample | None]:
    """Each question's fair sample, if it is of known labels. Votes err, so they show no class."""
    counts = [np.count_nonzero(own.known.values != NO_LABEL) for own in table.questions]
    if max(counts) < FEWEST_SAMPLED:
        return [None] * len(counts)
    samples = map(Sampler(table).sample, range(len(counts)))
    return [own if isinstance(own, Sample) and own.target == "known" else None for own in samples]


def estimated_by_class(labels: Labels, known: Ints, sample: Sample | None) -> list[ClassScore]:
    """A score for each class, which without a `sample` is only a count of labels."""
    n_classes = len(labels.classes)
    rest = np.flatnonzero(known == NO_LABEL)
    found: list[Figures] = [{} for _ in labels.classes]
    if sample:
        settled = np.bincount(known[known != NO_LABEL], minlength=n_classes)
        shares = sample.of_shares().numbers(_LEVEL)
        for own, share, count in zip(found, shares, settled, strict=True):
            own["share"] = [share.value, share.low, share.high]
            tasks = np.multiply(own["share"], len(known)) - count
            own["tasks"] = tasks.clip(0, len(rest)).tolist()
        if len(tried := _like_the_rest(sample, labels, rest)):
            for own, more in zip(found, _ratios(labels, known, tried, rest), strict=True):
                own |= more
    labelled = np.bincount(labels.label_index[rest], minlength=n_classes).tolist()
    return [*map(_score, labelled, found)]


def _like_the_rest(sample: Sample, labels: Labels, rest: Ints) -> Ints:
    """The sampled tasks, if their held-out labels are like the others' in votes and in class.

    A policy may pass over a known task, and a fit that lacks some labels may tip the other way.
    """
    if labels.held_out is None or sample.basis == "nearly_all" or not len(rest):
        return rest[:0]
    tried = np.flatnonzero(sample.tasks & (labels.held_out != NO_LABEL))
    if len(tried) < FEWEST_SAMPLED:
        return rest[:0]
    votes = labels.votes[np.append(tried, rest)].astype(float)
    traits = {"votes": votes, "voted": np.sign(votes)}
    given = np.append(labels.held_out[tried], labels.label_index[rest])
    traits |= {str(at): 1.0 * (given == at) for at in np.argsort(-np.bincount(given))[:_COMPARED]}
    chosen = np.arange(len(votes)) < len(tried)
    luck = _PLAUSIBLE * sqrt((1 - chosen.mean()) / len(tried))
    return rest[:0] if imbalance(traits, chosen, negligible=luck) else tried


def _ratios(labels: Labels, known: Ints, tried: Ints, rest: Ints) -> list[Figures]:
    """Each class's recall and precision on the `rest`."""
    assert labels.held_out is not None
    used = np.bincount(labels.label_index[rest], minlength=len(labels.classes)) > 0
    others = np.random.default_rng(0).permutation(rest)[: _OTHERS * len(tried)]
    given = np.append(labels.held_out[tried], labels.label_index[others])
    truth = np.append(known[tried], np.full(len(others), np.nan))
    # The figure is for a finite number of other tasks, which have luck of their own.
    stretch = sqrt(1 + len(tried) / len(others))
    found: list[Figures] = [{} for _ in labels.classes]
    for at, own in enumerate(found):
        said = np.where(np.isnan(truth), np.nan, given == at)
        belongs = np.where(np.isnan(truth), np.nan, truth == at)
        for name, whole in (("recall", belongs), ("precision", said)):
            if np.nansum(whole) and used[at]:
                ratio = ratio_of(said * belongs, whole, (given == at)[:, None] * 1.0, _LEVEL)
                gaps = np.array([ratio.value, ratio.low, ratio.high]) - ratio.value
                own[name] = (ratio.value + stretch * gaps).clip(0, 1).tolist()
        if np.nansum(belongs) and not used[at]:
            own["recall"] = [0.0] * 3
    return found


def _score(labelled: int, found: Figures) -> ClassScore:
    value = {name: figure[0] for name, figure in found.items()}.get
    return ClassScore(
        tasks=value("tasks"),
        labelled=labelled,
        recall=value("recall"),
        precision=value("precision"),
        estimated=True,
        share=value("share"),
        intervals={name: figure[1:] for name, figure in found.items()} or None,
    )
