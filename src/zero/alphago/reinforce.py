"""Policy-gradient training: REINFORCE against a pool of the run's own earlier networks."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jax import Array

from zero.alphago import chains, networks, policy_games
from zero.alphago.config import ReinforceConfig
from zero.alphago.policy_games import Games, either
from zero.errors import ZeroError
from zero.go import BLACK, WHITE, Go
from zero.go.position import max_moves, mover_sign
from zero.learn import heads
from zero.learn.heads import PolicyTarget
from zero.learn.learner import Learner
from zero.learn.trainer import Trainer
from zero.nets.head import Example, Head
from zero.nets.model import Model
from zero.nets.network import Network, Variables
from zero.run.storage import Counters, State, Storage
from zero.run.task import Say, Task
from zero.runtime import devices, seeds
from zero.runtime.devices import NUMBER, Call
from zero.runtime.metrics import Metrics
from zero.supervised.data.replaying import positions_at


def _rewarded_move(example: Example) -> PolicyTarget:
    # A pass is forced, so it teaches nothing.
    pi = example.result * example.policy.at[-1].set(0)
    return PolicyTarget(pi, among=chains.sensible_actions(example.position))


# Its loss is -z log p(a | s), whose gradient is the paper's.
POLICY_GRADIENT = Head(
    "policy",
    target=_rewarded_move,
    symmetry=PolicyTarget.turned,
    loss=heads.policy_loss,
    metrics=heads.policy_entropy,
)


def pairs_on_a_device(games: int) -> int:
    """The learner takes each colour once in a pair."""
    if games % (2 * devices.count()):
        raise ZeroError(
            f"reinforce.games is {games}, which isn't an even number for each of "
            f"{devices.count()} devices"
        )
    return games // devices.count() // 2


@dataclasses.dataclass(frozen=True)
class Opponents:
    network: Network
    game: Go
    pairs: int  # of games, on one device

    @devices.program()
    def play(self, learner: Variables, opponent: Variables, seed: Array, number: Array) -> Games:
        """The learner has Black in the first half of the games."""
        key = seeds.device_key(seed, seeds.PLAY, number)

        def play_as(colour: Array) -> Games:
            def weights_at(move: Array) -> Variables:
                return either(move % 2 == colour, learner, opponent)

            own_key = jax.random.fold_in(key, colour)
            return policy_games.play(self.game, self.network, weights_at, self.pairs, own_key)

        halves = jax.lax.map(play_as, jnp.array([BLACK, WHITE]))
        return jax.tree.map(lambda field: jax.lax.collapse(field, 0, 2), halves)


class LearnerMoves(struct.PyTreeNode):
    """The learner's `Source`: its own moves in the games of `Opponents.play`."""

    game: Go = struct.field(pytree_node=False)
    games: Games

    def draw(self, step: Array, key: Array, count: int) -> Example:
        """The paper's gradient sums over the learner's moves in a game, and averages over games.

        This draws some of each game's moves, and weighs them to the same expectation.
        """
        lengths, size = self.games.lengths, self.game.size
        each = count // len(lengths)
        colour = (jnp.arange(len(lengths)) >= len(lengths) // 2)[:, None]
        own_moves = (lengths[:, None] + 1 - colour) // 2
        shares = (jnp.arange(each) + jax.random.uniform(key, (len(lengths), each))) / each
        moves = 2 * jnp.minimum(shares * own_moves, own_moves - 1).astype(jnp.int32) + colour
        scripts = self.games.scripts(self.game)
        positions, actions = jax.tree.map(
            lambda field: jax.lax.collapse(field, 0, 2),
            (positions_at(scripts, moves), jnp.take_along_axis(scripts.actions, moves, axis=1)),
        )
        z = self.games.results.repeat(each) * mover_sign(positions)
        return Example(
            position=positions,
            action=actions.astype(jnp.int32),
            policy=jax.nn.one_hot(actions, size**2 + 1),
            result=z,
            later_value=z,
            ownership=jnp.full((count, size, size), jnp.nan),
            score=jnp.full(count, jnp.nan),
            weight=own_moves.repeat(each).astype(jnp.float32),
        )


class Reinforce(Task):
    """An iteration plays a batch of games against one network of the pool, and takes one step."""

    def __init__(self, config: ReinforceConfig) -> None:
        self.config, game = config, Go(config.size, config.komi)
        self.opponents = Opponents(
            networks.build(config.network), game, pairs_on_a_device(config.games)
        )
        network = dataclasses.replace(self.opponents.network, heads=(POLICY_GRADIENT,))
        self.trainer = Trainer(Learner(network, config.learner), config.size, config.seed)
        self.trainer.heaviest = config.size**2
        self.shapes, self.identity = {"learner": self.trainer.shapes}, self.trainer.identity()
        weights, count = self.trainer.shapes.variables, 2 * self.opponents.pairs
        games = Games(
            actions=jnp.zeros((count, max_moves(config.size)), jnp.int16),
            lengths=jnp.zeros(count, jnp.int32),
            results=jnp.zeros(count, jnp.float32),
        )
        self.programs = [
            self.trainer.call_for(LearnerMoves(game, games)),
            Call(self.opponents.play, (weights, weights, NUMBER, NUMBER)),
        ]

    def iterate(self, counters: Counters, step_scale: float, say: Say) -> tuple[Counters, Metrics]:
        config, trainer = self.config, self.trainer
        pool = range(0, counters.iteration, config.model_interval)
        chosen = int(np.random.default_rng([config.seed, counters.iteration]).choice(pool))
        games = self.opponents.play(
            trainer.state.variables,
            devices.replicate(self._kept_weights(chosen)),
            devices.number(config.seed),
            devices.number(counters.iteration),
        )
        metrics = trainer.take_steps(LearnerMoves(self.opponents.game, games), 1, step_scale)
        lengths, results = jax.device_get((games.lengths, games.results))
        as_black, as_white = np.split(results, 2, axis=1)
        moves = int(lengths.sum())
        counters = counters.plus(
            games=config.games, positions=moves, teraflops=trainer.teraflops(1, evaluations=moves)
        )
        return counters, metrics | {
            "games": counters.games,
            "positions": counters.positions,
            "opponent": chosen,
            "win_rate": float(2 + as_black.mean() - as_white.mean()) / 4,
            "game_length": float(lengths.mean()),
        }

    def headline(self, metrics: Metrics) -> str:
        return (
            f"games {metrics['games']:,}  won {metrics['win_rate']:.0%} against iteration "
            f"{metrics['opponent']}  entropy {metrics['policy_entropy']:.2f}"
        )

    def init(self) -> State:
        return {"learner": self.trainer.first_state(self.config.init_from)}

    def restore(self, state: State, counters: Counters, storage: Storage) -> None:
        self.trainer.restore(state["learner"])
        self._kept_weights = functools.cache(storage.kept_weights)

    def state(self) -> State:
        return {"learner": devices.first(self.trainer.state)}

    def model(self, iteration: int) -> Model:
        weights, config = devices.first(self.trainer.state.averaged), self.config
        return Model(self.opponents.network, weights, config.size, config.komi, iteration)
