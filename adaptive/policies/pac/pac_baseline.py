"""The baseline of Awasthi, Blum, Haghtalab and Mansour (2017): a full panel for every example."""

from adaptive.data.settings import settings
from adaptive.policies.pac.pac_policy import PacPolicy, Steps


@settings
class PacBaseline(PacPolicy):
    """Labels `sample_factor` · d/ε examples by majority, and trains once."""

    def _learn(self) -> Steps[str]:
        sample = self._draw(self._size(self.sample_factor, self.epsilon), "the sample")
        labelled = yield from self._correct_label(sample, "phase 1", self.delta)
        self._adopt(self._train(labelled, "h1"))
        return "trained"
