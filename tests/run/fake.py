"""A task that compiles nothing, for the tests of the loop, its storage, its locks and its pods.

`python -m tests.run.fake RUN_DIR [ITERATIONS]` runs it. Its weight depends on every round in its
window, so a resume that loses or repeats one gives other metrics.
"""

import dataclasses
import sys
import time

import flax.linen as nn
import jax
import numpy as np

from zero.errors import ZeroError
from zero.learn.trainer import DivergenceError
from zero.nets.model import Model
from zero.nets.network import Network
from zero.run import stored_config
from zero.run.config import RunConfig
from zero.run.start import run_task
from zero.run.task import Task
from zero.runtime import devices, hosts
from zero.runtime.run_directory import RunDirectory

GAMES, ROUNDS_HELD = 8, 4


@dataclasses.dataclass(frozen=True, kw_only=True)
class FakeConfig(RunConfig):
    command = "fake"


FAKE = FakeConfig().replace(iterations=6, checkpoint_interval=2, model_interval=3)


class Fake(Task):
    programs = ()

    def __init__(self, config, pause=0.0):
        self.config, self.pause = config, pause
        self.identity, self.shapes = {}, self.init()

    def init(self):
        return {"weights": {"kernel": np.full(2000, float(self.config.seed))}}

    def restore(self, state, counters, storage):
        self.weights, self.storage = state["weights"], storage
        rounds = storage.kept_rounds(9, counters.rounds_on(9), GAMES, like={"action": 0})
        self.window = [self._sum(moves["action"]) for _, moves in rounds]

    def _sum(self, own):
        return sum(hosts.exchange(int(own.sum())))

    def iterate(self, counters, step_scale, say):
        if (rate := self.config.learner.learning_rate) > 1:
            raise DivergenceError("the loss became non-finite")
        time.sleep(self.pause)
        counters = counters.plus(games=GAMES, teraflops=0.5).plus_round(9, ROUNDS_HELD)
        number = counters.rounds[9][-1]
        own = hosts.own_part(np.random.default_rng(number).integers(99, size=(GAMES, 3))).T
        self.storage.write_round(9, number, devices.shard({"action": own}, axis=1))
        self.window = [*self.window, self._sum(own)][-ROUNDS_HELD:]
        chance = np.random.default_rng(sum(self.window))
        self.weights = jax.tree.map(lambda old: old / 2 + chance.random(old.shape), self.weights)
        self.storage.write_game(counters.iteration, f"(;C[{self.window}])")
        return counters, {"games": counters.games, "loss": self.weights["kernel"][0], "rate": rate}

    def state(self):
        return {"weights": self.weights}

    def model(self, iteration):
        return Model(Network(nn.Dense(1)), {"params": self.weights}, 9, 7.5, iteration)

    def headline(self, metrics):
        return f"loss {metrics['loss']:.3f}"


def train(config, run_dir, pause=0.0, **course):
    return run_task(config, run_dir, lambda stage: Fake(stage, pause), **course)


def main(run_dir, iterations=None):
    config = stored_config.read(RunDirectory(run_dir), FakeConfig) or FAKE
    try:
        train(config.replace(iterations=int(iterations or config.iterations)), run_dir, pause=0.02)
    except ZeroError as error:
        sys.exit(f"zero: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(*sys.argv[1:])
