"""Zero's own tree, against stock mctx and against a plain search written with objects."""

import dataclasses
import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tests.boards import SEND_TWO_RETURN_ONE, action, pick, play, random_games, set_up, stack
from zero.errors import ZeroError
from zero.go import Go, bitboard, superko
from zero.go import position as rules
from zero.search import driver, growing, slim, stock
from zero.search import tree as trees
from zero.search.config import SearchConfig
from zero.search.evaluation import (
    ILLEGAL,
    judge,
    under_random_symmetries,
)
from zero.search.selection import PaperPuct, Puct, tempered
from zero.selfplay.games import new_games, play_round

KEY = jax.random.key(0)
CONFIG = SearchConfig(algorithm="puct", backend="zero", leaves=6, score_weight=0)
CAPACITY = 128
begin = jax.jit(growing.begin, static_argnums=(0, 3))
grow = jax.jit(growing.grow, static_argnums=(0, 2))


def opinionated(positions):
    """Arbitrary but fixed views of each position, which leave no ties to break."""

    def view(position):
        seed = superko.fingerprint(position.boards[0])[2] + position.moves.astype(jnp.uint32)
        ranks = ((1 + seed % 100) * jnp.arange(position.size**2 + 1) + seed % 97) % 101
        value = (seed % 1999) / 1400 - 0.7
        return ranks / 12, value, 10 * value

    return jax.vmap(view)(positions)


@functools.partial(jax.jit, static_argnums=(1, 2))
def plant(positions, config=CONFIG, capacity=CAPACITY):
    explore = jnp.zeros(len(positions.moves), bool)
    return growing.begin(opinionated, positions, KEY, config, explore, capacity)


def searched(position, simulations):
    return grow(opinionated, plant(stack([position])), CONFIG, simulations)


def continued(search, position, allowed=None):
    everything = np.ones((1, 26), bool)
    allowed = everything if allowed is None else allowed
    return begin(opinionated, stack([position]), KEY, CONFIG, np.zeros(1, bool), search, allowed)


def contents(search):
    """Each line of moves in the first game's tree, and the visits of its node's edges."""
    tree, found = pick(jax.device_get(search.tree), 0), {}
    waiting = [((), tree.root)]
    while waiting:
        line, row = waiting.pop()
        found[line] = tree.edges.visits[row].tolist()
        assert row in tree.rows[: tree.size]
        for move in np.flatnonzero(tree.children[row] >= 0).tolist():
            waiting.append(((*line, move), tree.children[row, move]))
    assert len(found) == tree.size
    assert not tree.edges.pending.any()
    return found


def middle_game():
    return random_games(5, 20)[0][6]["position"]


@pytest.mark.parametrize("algorithm", ["gumbel", "puct"])
def test_one_leaf_a_step_makes_the_trees_of_stock_mctx(algorithm):
    games = random_games(5, 20)[:8]
    roots = stack([turns[turn]["position"] for turns in games for turn in (0, 20, -4)])
    explore = np.arange(24) % 2 == 0
    config = SearchConfig(algorithm=algorithm, simulations=120, value_scale=0.1, score_weight=0)

    @jax.jit
    def both():
        begun = growing.begin(opinionated, roots, KEY, config, explore, 121)
        grown = growing.grow(opinionated, begun, config, 120)
        theirs = stock.grow_trees(opinionated, roots, KEY, config, explore)
        return grown, growing.conclude(grown, config), theirs

    grown, ours, theirs = jax.device_get(both())
    np.testing.assert_array_equal(ours.action, theirs.action)
    np.testing.assert_allclose(ours.policy, theirs.action_weights, atol=1e-5)
    for game in range(24):
        for line, visits in contents(pick(grown, slice(game, game + 1))).items():
            node = 0
            for move in line:
                node = theirs.search_tree.children_index[game, node, move]
            assert visits == theirs.search_tree.children_visits[game, node].tolist()


def indifferent(positions):
    """An untrained network's view, in which every choice is a tie."""
    logits, value, _ = opinionated(positions)
    return 0 * logits, 0 * value


@pytest.mark.parametrize(
    ("changes", "evaluate"),
    [
        ({"value_scale": 0.1, "score_weight": 0.15}, opinionated),
        ({"value_scale": 0.1, "rescale_values": True}, opinionated),
        ({}, indifferent),
        ({"algorithm": "puct"}, opinionated),
    ],
)
def test_the_slim_layout_makes_the_trees_of_stock_mctx(changes, evaluate):
    games = random_games(5, 20)[:8]
    roots = stack([turns[turn]["position"] for turns in games for turn in (0, 20, -4)])
    explore = np.arange(24) % 2 == 0
    config = SearchConfig(simulations=120, **{"score_weight": 0} | changes)

    @jax.jit
    def both():
        plan = growing.plan_for(slim.unevaluated_root(roots), KEY, config, explore)
        ours, _ = slim.search(evaluate, config, roots, plan)
        return ours, stock.grow_trees(evaluate, roots, KEY, config, explore).search_tree

    ours, theirs = jax.device_get(both())
    np.testing.assert_array_equal(ours.root.visits, theirs.children_visits[:, 0])
    np.testing.assert_allclose(ours.root.values, theirs.summary().qvalues, atol=1e-5)
    # Both number a node by the simulation that made it. Only mctx grows beneath a finished game.
    game, node = np.nonzero(ours.nodes.parent.T != trees.NONE)
    np.testing.assert_array_equal(ours.nodes.parent[node, game], theirs.parents[game, node])
    np.testing.assert_array_equal(ours.nodes.visits[node, game], theirs.node_visits[game, node])
    assert 1000 < len(node) < np.sum(theirs.parents > 0)


def test_self_play_makes_the_moves_of_stock_mctx():
    game, keys = Go(5), jax.random.split(KEY, 60)

    def played(backend):
        batches = []

        def evaluate(positions):
            jax.debug.callback(lambda moves: batches.append(len(moves)), positions.moves)
            return opinionated(positions)

        config = SearchConfig(backend=backend, simulations=8, value_scale=0.1, score_weight=0.15)
        moves = jax.jit(lambda: play_round(game, evaluate, config, new_games(game, 16), keys)[1])()
        return jax.device_get(moves), sum(batches) / (60 * 16)

    (ours, our_cost), (theirs, their_cost) = played("zero"), played("mctx")
    assert theirs.is_last.any(axis=0).all()
    np.testing.assert_array_equal(ours.action, theirs.action)
    np.testing.assert_allclose(ours.policy, theirs.policy, atol=1e-3)
    np.testing.assert_allclose(ours.network_value, theirs.network_value, atol=1e-6)
    assert our_cost == their_cost == driver.evaluations(SearchConfig(simulations=8)) == 9


@jax.jit
def judge_one(position):
    return pick(judge(opinionated, CONFIG, jax.tree.map(lambda x: x[None], position)), 0)


@dataclasses.dataclass
class PlainNode:
    """PUCT with virtual loss, one simulation after another."""

    position: rules.Position

    def __post_init__(self):
        logits, self.value, self.lead = jax.device_get(judge_one(self.position))
        weights = {move: math.exp(x) for move, x in enumerate(logits.tolist()) if x != ILLEGAL}
        self.prior = {move: weight / sum(weights.values()) for move, weight in weights.items()}
        self.values, self.pending = [[] for _ in logits], [0] * len(logits)
        self.children = {}

    def score(self, move):
        done = [value for values in self.values for value in values]
        counted = self.values[move] + [-1] * self.pending[move]
        tried = sum(prior for other, prior in self.prior.items() if self.values[other])
        q = np.mean(counted) if counted else np.mean([self.value, *done]) - 0.2 * tried**0.5
        visits = 1 + len(done) + sum(self.pending)
        return q + 1.5 * self.prior[move] * visits**0.5 / (1 + len(counted))

    def descend(self):
        move = max(self.prior, key=self.score)
        self.pending[move] += 1
        return [(self, move), *(self.children[move].descend() if move in self.children else [])]

    def step(self, leaves):
        leads = []
        for path in [self.descend() for _ in range(leaves)]:
            parent, move = path[-1]
            leaf = type(self)(jax.jit(rules.play)(parent.position, move))
            if not rules.is_terminal(leaf.position):
                parent.children[move] = leaf
            for height, (node, move) in enumerate(reversed(path), 1):
                node.values[move].append(leaf.value * (-1) ** height)
                node.pending[move] -= 1
            leads.append(leaf.lead * (-1) ** len(path))
        return leads

    def contents(self, line=()):
        found = {line: [len(values) for values in self.values]}
        for move, child in self.children.items():
            found |= child.contents((*line, move))
        return found


@pytest.mark.parametrize("turn", [6, -5])
def test_several_leaves_a_step_equal_simulations_one_by_one_with_virtual_loss(turn):
    position = random_games(5, 20)[0][turn]["position"]
    plain = PlainNode(position)
    leads = [plain.lead] + [lead for leaves in [6] * 15 + [4] for lead in plain.step(leaves)]
    search = searched(position, 94)
    assert contents(search) == plain.contents()
    moments = [95, sum(leads) * rules.mover_sign(position), sum(np.square(leads))]
    np.testing.assert_allclose(search.tree.leads[0, 0], moments, rtol=1e-4)


class PaperNode(PlainNode):
    def score(self, move):
        """Q + U, and then the prior to break a tie."""
        total, values = sum(map(len, self.values)), self.values[move]
        u = 1.5 * self.prior[move] * total**0.5 / (1 + len(values))
        return (np.mean(values) if values else 0) + u, self.prior[move]


PAPER = SearchConfig(algorithm="paper", simulations=30, score_weight=0)


def test_the_papers_score_and_temperature_by_hand():
    node = trees.Edges(
        log_prior=jnp.log(jnp.array([0.5, 0.3, 0.2])),
        visits=jnp.array([7, 2, 0]),
        total=jnp.array([1.4, -1.0, 0.0]),
        pending=jnp.zeros(3, jnp.int16),
        network_value=jnp.float32(0.9),
    )
    scores = PaperPuct(PAPER.replace(c_puct=2)).scores(node, jnp.exp(node.log_prior))
    np.testing.assert_allclose(scores, [0.2 + 0.375, -0.5 + 0.6, 0 + 1.2], rtol=1e-5)
    visits = jnp.array([4, 1, 0, 9])
    np.testing.assert_allclose(tempered(visits, 1), np.array([4, 1, 0, 9]) / 14, rtol=1e-5)
    np.testing.assert_allclose(tempered(visits, 2), np.array([2, 1, 0, 3]) / 6, rtol=1e-5)
    np.testing.assert_allclose(tempered(visits, 0.5), np.array([16, 1, 0, 81]) / 98, rtol=1e-5)
    np.testing.assert_allclose(tempered(visits, 0.01), [0, 0, 0, 1], atol=1e-30)


def test_the_papers_noise_has_an_alpha_of_three_hundredths_however_few_moves_are_legal():
    legal = np.broadcast_to(np.arange(362) < 50, (4000, 362))
    noise = jax.jit(PaperPuct(PAPER).noise)(KEY, legal, legal[:, 0])
    np.testing.assert_allclose(noise.sum(axis=1), 0.25, rtol=1e-4)
    # Of Dir(alpha) over n moves, the squares sum on average to (alpha + 1) / (n alpha + 1).
    assert np.sum((4 * noise) ** 2, axis=1).mean() == pytest.approx(1.03 / 2.5, rel=0.03)


@pytest.mark.parametrize("keep_subtree", [False, True])
def test_the_papers_search_equals_a_plain_one_move_after_move(keep_subtree):
    config = PAPER.replace(keep_subtree=keep_subtree)
    search = jax.jit(driver.search_on, static_argnums=(0, 3))
    plain, inherited = PaperNode(middle_game()), 0
    kept = driver.empty_trees(stack([plain.position]), config)
    for _ in range(4):
        inherited += sum(plain.contents()[()])
        found, _, kept = search(opinionated, stack([plain.position]), KEY, config, False, kept)
        for _ in range(30):
            plain.step(1)
        assert found.visits[0].tolist() == plain.contents()[()]
        best = int(found.action[0])
        assert found.best_value[0] == pytest.approx(np.mean(plain.values[best]), abs=1e-5)
        plain = plain.children[best] if keep_subtree else PaperNode(plain.children[best].position)
    assert (inherited > 20) == keep_subtree


def test_opening_moves_are_drawn_at_the_temperature_and_later_targets_are_one_hot():
    config = PAPER.replace(
        temperature=0.5, tempered_targets=True, noise_fraction=0, opening_moves=7
    )
    early = middle_game()
    positions = stack([early] * 2000 + [early.replace(moves=np.int32(7))])
    found = jax.jit(driver.search, static_argnums=(0, 3))(opinionated, positions, KEY, config, True)
    odds = found.visits[0] ** 2 / np.sum(found.visits[0] ** 2)
    assert odds.max() < 0.9
    np.testing.assert_allclose(found.policy[0], odds, atol=1e-5)
    np.testing.assert_allclose(np.bincount(found.action[:-1], minlength=26) / 2000, odds, atol=0.03)
    assert found.policy[-1, found.action[-1]] == found.policy[-1].sum() == 1
    assert found.visits[-1, found.action[-1]] == found.visits[-1].max()


def test_a_leaf_is_seen_under_any_symmetry_and_its_policy_is_turned_back():
    def evaluate(positions):
        """The logits mark the stones, and the value tells the views apart."""
        stones = bitboard.unpack(positions.boards[:, 0, 0]).reshape(-1, 25)
        return jnp.pad(stones * 1.0, [(0, 0), (0, 1)]), stones @ 2 ** jnp.arange(25)

    positions = stack([random_games(5, 20)[0][12]["position"]] * 4000)
    logits, views = jax.jit(under_random_symmetries(evaluate, KEY))(positions)
    np.testing.assert_array_equal(logits, evaluate(positions)[0])
    np.testing.assert_allclose(np.unique(views, return_counts=True)[1], [500] * 8, rtol=0.15)


def test_a_simulation_under_way_never_flatters_a_move_that_is_worse_than_a_loss():
    node = trees.Edges(
        log_prior=jnp.log(jnp.array([0.5, 0.5])),
        visits=jnp.array([10, 10]),
        total=jnp.array([-15.0, -15.0]),
        pending=jnp.array([5, 0], jnp.int16),
        network_value=jnp.float32(-1.5),
    )
    assert Puct(CONFIG).select(node) == 1


def test_a_search_that_is_continued_equals_one_that_was_not_stopped():
    stopped = continued(searched(middle_game(), 48), middle_game())
    assert contents(grow(opinionated, stopped, CONFIG, 60)) == contents(
        searched(middle_game(), 108)
    )


def test_a_new_root_keeps_its_subtree_and_frees_the_rest():
    search = searched(middle_game(), 120)
    before = contents(search)
    line = max((line for line in before if len(line) == 2), key=lambda line: sum(before[line]))
    position = functools.reduce(jax.jit(rules.play), line, middle_game())
    search = continued(search, position)
    kept = {longer[2:]: visits for longer, visits in before.items() if longer[:2] == line}
    assert contents(search) == kept
    assert len(kept) > 5
    # The freed rows are used again.
    after = contents(grow(opinionated, search, CONFIG, 96))
    assert sum(after[()]) == sum(kept[()]) + 96
    assert len(after) > len(kept) + 80


def test_a_position_that_is_not_in_the_tree_starts_afresh():
    other = middle_game().replace(komi=np.float32(0.5))
    search = grow(opinionated, continued(searched(middle_game(), 60), other), CONFIG, 60)
    assert contents(search) == contents(searched(other, 60))


def test_a_new_root_forgets_moves_that_superko_or_the_caller_bars():
    game, state = set_up(SEND_TWO_RETURN_ONE)
    real, repeat = play(game, state, "A5 C5").position, action("B5", 5)
    unaware = real.replace(ko=np.zeros(5, np.uint32))
    only_repeat = (np.arange(26) == repeat)[None]
    search = grow(opinionated, continued(searched(unaware, 0), unaware, only_repeat), CONFIG, 30)
    assert contents(search)[()][repeat] == 30
    # With nothing else allowed, every legal move is.
    found = contents(grow(opinionated, continued(search, real, only_repeat), CONFIG, 30))
    assert (found[()][repeat], sum(found[()])) == (0, 30)


def test_a_full_tree_goes_on_counting_and_pruning_makes_room():
    search = searched(middle_game(), 200)
    full = contents(search)
    assert (len(full), sum(full[()])) == (CAPACITY, 200)
    search = search.replace(tree=jax.jit(jax.vmap(trees.prune))(search.tree))
    pruned = contents(search)
    assert 10 < len(pruned) <= CAPACITY // 2
    assert pruned.items() <= full.items()
    visits = {line: full[line[:-1]][line[-1]] for line in full if line}
    assert min(visits[line] for line in pruned if line) > max(
        count for line, count in visits.items() if line not in pruned
    )
    assert len(contents(grow(opinionated, search, CONFIG, 48))) > len(pruned) + 30


def test_gumbel_halves_on_schedule_with_several_leaves_and_an_inherited_tree():
    config = SearchConfig(backend="zero", leaves=4, simulations=24, root_moves=4, score_weight=0)
    position = stack([middle_game()])
    search = begin(
        opinionated, position, KEY, config, np.ones(1, bool), searched(middle_game(), 60)
    )
    inherited = np.array(contents(search)[()])
    new = contents(grow(opinionated, search, config, 24))[()] - inherited
    assert inherited.sum() == 60
    assert sorted(new[new > 0]) == [3, 3, 9, 9]  # 4 moves get 3 visits each, then 2 get 6 more


def test_stock_mctx_takes_one_leaf_a_step():
    with pytest.raises(ZeroError, match="leaves is 2"):
        SearchConfig(backend="mctx", leaves=2)
