"""The log's `decision` lines."""

import numpy as np

from adaptive.data.arrays import across
from adaptive.data.state import CampaignState
from adaptive.estimators.beliefs import gap_per_vote, in_votes
from adaptive.log.writing import EventLog, render
from adaptive.policies.outbox import Decision


class DecisionLog:
    """The evidence is worked into figures when the log is flushed, for many tasks together."""

    def __init__(self, state: CampaignState, log: EventLog) -> None:
        self._state, self._log = state, log
        self._waiting: list[tuple[Decision, bytearray]] = []  # all under one estimate

    def add(self, decision: Decision) -> None:
        if self._waiting and decision.estimate is not self._waiting[0][0].estimate:
            self._complete()
        text = bytearray()
        self._waiting.append((decision, text))
        self._log.write_later(text, len(decision.tasks), self._complete)

    def _complete(self) -> None:
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return
        votes = [count for decision, _ in waiting for count in decision.votes]
        scores = np.concatenate([decision.evidence for decision, _ in waiting])
        confidences = [None] * len(votes)
        if estimate := waiting[0][0].estimate:
            probabilities = estimate.probabilities(scores)
            scores = in_votes(probabilities, estimate)
            confidences = across(np.maximum, probabilities).round(4).tolist()
        deltas = gap_per_vote(scores, np.array(votes)).round(4).tolist()
        figures = zip(votes, scores.argmax(axis=1).tolist(), deltas, confidences, strict=True)
        ids, classes = self._state.task_ids, self._state.classes
        for (time, action, reason, tasks, _, _, _), text in waiting:
            lines = [
                {
                    "event": "decision",
                    "time": time,
                    "task": ids[task],
                    "action": action,
                    "reason": reason,
                    "votes": count,
                    "label": classes[label] if delta else None,
                    "delta": delta,
                    "confidence": confidence,
                }
                for task, (count, label, delta, confidence) in zip(tasks, figures, strict=False)
            ]
            text += render(lines)
