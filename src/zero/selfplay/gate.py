"""The paper's evaluator: a network plays self-play's games only once it has beaten the best."""

import concurrent.futures
import math
from typing import Any

import jax
from flax import struct

from zero.arena.match import Entry, Match, slots_for
from zero.arena.results import Played
from zero.engine.player import SearchPlayer
from zero.go import Go
from zero.nets.network import Network, Variables
from zero.runtime import devices, hosts
from zero.runtime.metrics import Metrics
from zero.selfplay.config import TrainConfig


class Gate(struct.PyTreeNode):
    """It lives on the host. Checkpoints store these fields by name."""

    best: Variables
    steps: int = 0  # that the learner had taken at the last match
    promotions: int = 0
    rejections: int = 0
    evaluations: int = 0  # of the networks, in all its matches

    def is_due(self, config: TrainConfig, steps: int) -> bool:
        return steps // config.gate.steps > self.steps // config.gate.steps

    def challenged(
        self, config: TrainConfig, network: Network, challenger: Variables, steps: int
    ) -> tuple["Gate", float]:
        """The gate after a match, and the challenger's score. Every device plays some games."""
        games = _play_own_share(config, network, (challenger, self.best), config.seed << 32 | steps)
        own = sum(game.points for game in games), sum(len(game.actions) for game in games)
        points, moves = map(sum, zip(*hosts.exchange(own), strict=True))
        is_better = points / config.gate.games > config.gate.score
        gate = Gate(
            best=challenger if is_better else self.best,
            steps=steps,
            promotions=self.promotions + is_better,
            rejections=self.rejections + (not is_better),
            evaluations=self.evaluations + moves * (config.search.simulations + 1),
        )
        return gate, points / config.gate.games

    def metrics(self) -> Metrics:
        return {"promotions": self.promotions, "rejections": self.rejections}


def _play_own_share(
    config: TrainConfig, network: Network, weights: tuple[Variables, Variables], seed: int
) -> list[Played]:
    search = config.search.replace(keep_subtree=False)  # The arena begins each search afresh.
    local = jax.local_devices()

    def play_on(place: int, device: Any) -> list[Played]:
        numbers = range(config.gate.games)[hosts.index() * len(local) + place :: devices.count()]
        with jax.default_device(device):
            players = [
                SearchPlayer(network.evaluator(jax.device_put(each, device)), search)
                for each in weights
            ]
            entries = Entry("challenger", players[0]), Entry("best", players[1])
            slots = slots_for(math.ceil(config.gate.games / devices.count()), players)
            return list(Match(Go(config.size, config.komi), entries, slots, seed).play(numbers))

    with concurrent.futures.ThreadPoolExecutor(len(local)) as threads:
        return [game for games in threads.map(play_on, range(len(local)), local) for game in games]
