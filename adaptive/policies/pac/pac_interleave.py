"""Boosting with probabilistic filtering (Awasthi, Blum, Haghtalab and Mansour 2017)."""

import math

import numpy as np

from adaptive.data.arrays import Ints
from adaptive.data.settings import Flag, VoteCount, settings
from adaptive.learning import Classifier, balanced, majority_of_three, resampled
from adaptive.policies.pac.pac_policy import Factor, PacPolicy, Steps
from adaptive.policies.pac.queries import Filter
from adaptive.theory.filter_walk import filter_queries


@settings
class PacInterleave(PacPolicy):
    """S1, SC and S3 have `weak_factor` · d/√ε examples, and S2 has `sample_factor` · d/ε.

    Until the third phase is complete, the classifier is h1.
    """

    weak_factor: Factor = 1.25
    filter_queries: VoteCount | None = None
    resample: Flag = False  # step 8 as published, which throws paid labels away

    def _learn(self) -> Steps[str]:
        weak, risk = self._size(self.weak_factor, math.sqrt(self.epsilon)), self.delta / 3
        labelled = yield from self._correct_label(self._draw(weak, "S1"), "phase 1", risk)
        first = self._train(labelled, "h1")
        self._adopt(first)
        if self._stopped:
            return "cut_short"

        plain = self._draw(weak, "SC")
        sieved = self._draw(self._size(self.sample_factor, self.epsilon), "S2")
        if not len(plain):
            return "out_of_tasks"
        suspects = yield from self._filter(sieved, first)
        labelled = yield from self._correct_label(np.append(suspects, plain), "phase 2", risk)
        agrees = first(self._features()[labelled]) == self._labels_of(labelled)
        wrong, right = labelled[~agrees], labelled[agrees]
        self.view.adjusted("phase 2", S_I=len(suspects), W_I=len(wrong), W_C=len(right))
        if self._stopped or not len(wrong):
            return "no_mistakes_found"
        if self.resample:
            second = self._train(resampled(wrong, right, weak, self.view.rng), "h2")
        else:
            second = self._train(balanced(wrong, right), "h2")

        # Rejection sampling looks at each unused task once, so it ends even if h1 = h2.
        if not len(self._supply):
            self._draw(weak, "S3")
            return "out_of_tasks"
        unused = self._features()[self._supply]
        self._supply = self._supply[first(unused) != second(unused)]
        if not len(self._supply):
            return "no_disagreement"
        # Few disputed tasks mean that h3 decides few, so a short S3 is no cause for a warning.
        labelled = yield from self._correct_label(self._supply[:weak], "phase 3", risk)
        if self._stopped or not len(labelled):
            return "cut_short"
        self._adopt(majority_of_three(first, second, self._train(labelled, "h3")))
        return "boosted"

    def _filter(self, tasks: Ints, hypothesis: Classifier) -> Steps[Ints]:
        # The published N = log(1/ε) keeps more than √ε of the right labels when alpha is low.
        limit = self.filter_queries or filter_queries(self.alpha, math.sqrt(self.epsilon))
        self.view.adjusted("phase 2", examples=len(tasks), N=limit)
        self.view.decided(tasks, "filter", "phase 2")
        guesses = hypothesis(self._features()[tasks])
        asked = yield from self._ask(
            Filter(self.view, self._pool, stop_early=self.stop_early),
            "phase 2",
            limit,
            dict(zip(tasks.tolist(), guesses.tolist(), strict=True)),
        )
        return np.sort(asked.task[~asked.passed])
