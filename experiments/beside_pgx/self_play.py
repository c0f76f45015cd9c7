"""How much of self-play is the network, here and with pgx and stock mctx?

    python experiments/beside_pgx/self_play.py          # measured on this machine's CPU
    python experiments/beside_pgx/self_play.py v5e-8    # by the TPU compiler's estimates

Both sides run one network under `pmap`, with its weights as an argument, in the same Gumbel search.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np

import zero
from zero import networks
from zero.diagnostics import chips, cycles, footprint, tpu_check
from zero.diagnostics.bench import Bench
from zero.diagnostics.timing import Work, rates
from zero.runtime import devices, process
from zero.search import stock
from zero.search.evaluation import ILLEGAL, Evaluation

CPU = zero.preset(
    "cpu", search={"simulations": 32, "root_moves": 16}, selfplay={"games": 128, "moves": 4}
)
REPEATS = 15  # Short and many, so that a drifting machine treats all alike.


class PgxSelfPlay:
    """One device's games, played as in pgx's AlphaZero example."""

    def __init__(self, config):
        import pgx.go  # It computes on import, which must follow `process.configure`.

        self.config, self.network = config, networks.build(config.network)
        self.env, self.games = pgx.go.Go(size=config.size), config.selfplay.games // devices.count()

    def start(self):
        return jax.vmap(self.env.init)(jax.random.split(jax.random.key(0), self.games))

    @jax.named_scope("rules")
    def judge(self, weights, states):
        """pgx doesn't show liberties, so those planes stay empty, at no cost."""
        size, legal = self.config.size, states.legal_action_mask
        stones = states.observation[..., : 2 * self.config.network.history]
        ones = jnp.ones_like(stones[..., :1], jnp.float32)
        komi = jnp.where(states.observation[..., -1:], 7.5, -7.5) / size
        points = legal[:, :-1].reshape(ones.shape)
        atari, liberties = [0 * ones] * 2, [0 * ones] * 4 * self.config.network.liberties
        planes = jnp.concatenate([stones, *atari, points, *liberties, 0 * ones, komi, ones], -1)
        seen = self.network.apply(weights, (planes, komi[:, 0, 0, 0] * size))
        result = jnp.where(states.current_player == 0, *states.rewards.T)
        value = jnp.where(states.terminated, result, seen.value)
        return Evaluation(jnp.where(legal, seen.policy_logits, ILLEGAL), value)

    @jax.named_scope("rules")
    def step(self, states, actions):
        return jax.vmap(self.env.step)(states, actions)

    @jax.named_scope("rules")
    def step_or_restart(self, states, actions, skips=False):
        after = self.step(states, actions)
        choose = jax.vmap(
            lambda *given: jax.tree.map(lambda *x: jnp.where(given[0], *x), *given[1:])
        )
        return choose(after.terminated | skips, self.start(), after)

    def spread_out(self, weights):
        """Games of every age up to 100 moves, played by the network alone."""

        def move(states, turn):
            actions = jax.random.categorical(
                jax.random.key(turn), self.judge(weights, states).logits
            )
            is_unborn = turn < jnp.arange(self.games) * 100 // self.games
            return self.step_or_restart(states, actions, is_unborn), None

        return jax.lax.scan(move, self.start(), jnp.arange(100))[0]

    def play(self, weights, states):
        game = stock.Game(
            self.step, lambda now: self.judge(weights, now), lambda now: now.terminated
        )

        @jax.named_scope("tree")
        def move(states, key):
            explore = jnp.ones(self.games, bool)
            found = stock.grow_trees_of(game, states, key, self.config.search, explore)
            record = states.observation, found.action_weights
            return self.step_or_restart(states, found.action), record

        keys = jax.random.split(jax.random.key(0), self.config.selfplay.moves)
        return jax.lax.scan(move, states, keys)


def measure(config):
    process.make_cores_devices(config.selfplay.games, config.learner.batch_size)
    ours, theirs = Bench(config), PgxSelfPlay(config)
    with_stock = Bench(config.replace(search={"backend": "mctx"}))
    play, states = devices.parallel(theirs.play), devices.parallel(theirs.spread_out)(ours.weights)
    works = {"zero": ours.selfplay(), "zero with stock mctx": with_stock.selfplay()}
    works["pgx with stock mctx"] = Work(lambda: play(ours.weights, states), works["zero"].units)
    found = rates({"network": ours.network(), **works}, REPEATS, seconds=0)
    ceiling, simulations = found.pop("network"), config.search.simulations
    print(f"{devices.describe()}, median of {REPEATS} runs. The network alone: {ceiling:,.0f}/s")
    for name, rate in found.items():
        evaluations = (simulations + 1) / simulations  # Every search also evaluates its root.
        outside = 1e6 * (1 / rate - evaluations / ceiling)
        print(f"{name}: {rate:,.0f} simulations/s, {rate / ceiling:.1%}; {outside:.1f} us outside")


def estimate(config, tpu):
    ours = tpu_check.check(config, tpu, say=lambda line: None)
    target = chips.slice_named(tpu)
    absent = chips.absent_devices(target)
    with devices.targeting(absent):
        theirs = PgxSelfPlay(config)
        weights = jax.eval_shape(lambda: theirs.network.init(jax.random.key(0), config.size))
        arguments = weights, jax.eval_shape(theirs.start)
        compiled = footprint.compile_call(devices.Call(devices.parallel(theirs.play), arguments))
    # pgx's loop is its scoring fill. It is charged our turns, though each goes half as far.
    costs = cycles.costs(compiled.text, target.chip, ours.turns | {"rules": ours.turns["flood"]})
    simulations = config.selfplay.moves * config.search.simulations
    parts = tpu_check.per_simulation(((cost.part, cost.cycles) for cost in costs), simulations)
    print(f"{config.preset} on a {tpu}, with the turns {ours.turns}")
    for name, spent in {"zero": ours.cycles, "pgx with stock mctx": parts}.items():
        millions = ", ".join(f"{part} {spent[part] / 1e6:.2f}" for part in cycles.PARTS)
        share = spent["network"] / np.sum(list(spent.values()))
        print(f"  {name}: {millions} million cycles; the network has {share:.1%}", flush=True)


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    process.configure()
    if sys.argv[1:]:
        for preset in ("tpu-9x9", "tpu-19x19"):
            estimate(zero.preset(preset), sys.argv[1])
    else:
        measure(CPU)
