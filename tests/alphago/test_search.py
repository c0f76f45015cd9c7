"""The 2016 search, against a plain one written with objects."""

import collections
import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.boards import pick, stack
from tests.search.test_tree import KEY, PlainNode, contents, middle_game, opinionated
from zero.alphago.evaluator import _is_among_the_top
from zero.alphago.search import MixedPuct, MixedSearchConfig
from zero.alphago.search_config import MixConfig
from zero.go import position as rules
from zero.search import growing


@dataclasses.dataclass(frozen=True)
class FixedEvaluator:
    """Its rollouts are as fixed as its networks, and disagree with them."""

    def __call__(self, positions):
        return opinionated(positions)[:2]

    def prior(self, positions):
        return opinionated(positions)[0]

    def value(self, positions):
        return opinionated(positions)[1]

    def roll_out(self, positions, key, replies):
        return jnp.sign(jnp.sin(100 * self.value(positions)))


class PlainMixed(PlainNode):
    def __post_init__(self):
        super().__post_init__()
        is_exact = abs(self.value) == 1
        self.rollout = self.value if is_exact else np.sign(np.sin(100 * self.value))
        self.valued = collections.defaultdict(list)

    def q(self, move):
        rollouts = self.values[move] + [-1] * 3 * self.pending[move]
        valued, rolled = (np.mean(each or [0]) for each in (self.valued[move], rollouts))
        return (1 - self.share) * valued + self.share * rolled

    def score(self, move):
        n = [len(values) + 3 * n for values, n in zip(self.values, self.pending, strict=True)]
        return self.q(move) + 5 * self.prior[move] * sum(n) ** 0.5 / (1 + n[move]), self.prior[move]

    def step(self, leaves):
        for path in [self.descend() for _ in range(leaves)]:
            parent, move = path[-1]
            leaf = type(self)(jax.jit(rules.play)(parent.position, move))
            is_over, is_new = rules.is_terminal(leaf.position), not parent.valued[move]
            for height, (node, action) in enumerate(reversed(path), 1):
                node.values[action].append(leaf.rollout * (-1) ** height)
                node.pending[action] -= 1
                if is_new or is_over:
                    node.valued[action].append(leaf.value * (-1) ** height)
            if len(parent.values[move]) > 2 and not is_over:
                parent.children.setdefault(move, leaf)


@pytest.mark.parametrize(("share", "leaves"), [(0.3, 1), (0.3, 5), (0, 5), (1, 5)])
def test_it_equals_the_papers_steps_taken_one_by_one(share, leaves):
    mix = MixConfig(rollout_share=share, expansion_threshold=2, leaves=leaves)
    config = MixedSearchConfig.of(mix, simulations=120)

    @jax.jit
    def search(positions):
        begun = growing.begin(FixedEvaluator(), positions, KEY, config, jnp.zeros(2, bool), 64)
        return growing.grow(FixedEvaluator(), begun, config, 120)

    plain = type("Plain", (PlainMixed,), {"share": share})(middle_game())
    for _ in range(120 // leaves):
        plain.step(leaves)
    grown = search(stack([middle_game(), middle_game().replace(moves=np.int32(9))]))
    assert contents(grown) == plain.contents()
    assert 8 < len(plain.contents()) < 40
    values = MixedPuct(config).values(pick(grown.root(), 0))
    np.testing.assert_allclose(values, [plain.q(a) for a in range(26)], atol=1e-5)


@pytest.mark.parametrize(
    ("moves", "mass", "kept"), [(None, 0.8, [1, 2, 3]), (2, 0.8, [1, 3]), (9, 0.1, [3])]
)
def test_the_top_moves_stop_at_their_number_or_their_mass(moves, mass, kept):
    odds, mix = np.array([[0.05, 0.3, 0.15, 0.4, 0.1]]), MixConfig(top_moves=moves, top_mass=mass)
    assert np.flatnonzero(_is_among_the_top(odds, mix)).tolist() == kept
