"""The least that a user could write by hand: no policy, ledger or estimator.

python -m benchmarks.bare_loop VOTES FILE stock|buffered
"""

import sys

import numpy as np
import orjson
import simpy
import structlog

WORKERS = 50


class Buffered:
    """structlog's own BytesLogger flushes each line. Without that, the loop is harder to match."""

    def __init__(self, file):
        self.msg = file.write


LOGGERS = {"stock": structlog.BytesLogger, "buffered": Buffered}


def bare_loop(votes, path, writer):
    env, rng = simpy.Environment(), np.random.default_rng(0)

    def work(worker, log):
        for task in range(votes // WORKERS):
            yield env.timeout(rng.exponential(20.0))
            log("vote", time=env.now, task=task, worker=worker, label=int(rng.random() < 0.8))

    with open(path, "wb") as file:
        render = structlog.processors.JSONRenderer(orjson.dumps, option=orjson.OPT_APPEND_NEWLINE)
        logger = structlog.wrap_logger(writer(file), [render], structlog.BoundLogger, dict)
        for worker in range(WORKERS):
            env.process(work(worker, logger.bind().msg))
        env.run()


if __name__ == "__main__":
    bare_loop(int(sys.argv[1]), sys.argv[2], LOGGERS[sys.argv[3]])
