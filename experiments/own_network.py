"""Does a network with a plane and a head of its own learn 5x5? It trains for two minutes.

    python experiments/own_network.py
    zero gtp --model runs/own-network --network experiments/own_network.py:network

The plane marks the last move. The head predicts which stones on the board will be lost.
"""

from pathlib import Path

import flax.linen as nn
import jax.numpy as jnp
import optax

import zero
from zero import go


def encode(position):
    is_last_move = (go.stones(position) < 0) & (go.stones(position, moves_ago=1) == 0)
    return jnp.dstack([zero.default_planes(position), is_last_move])


class Convolutions(nn.Module):
    @nn.compact
    def __call__(self, planes, train):
        hidden = planes
        for _ in range(3):
            hidden = nn.relu(nn.Conv(32, (3, 3))(hidden))
        points, board = nn.Dense(2)(hidden), nn.Dense(2)(hidden.mean(axis=(1, 2)))
        return zero.Prediction(
            policy_logits=jnp.column_stack([points[..., 0].reshape(len(planes), -1), board[:, 0]]),
            value_logit=board[:, 1],
            extra={"doomed": points[..., 1]},
        )


def doomed_stones(example):
    """1 for each stone that stands where the other side ends up owning the point."""
    return jnp.maximum(0, -go.stones(example.position) * example.ownership)


def doomed_loss(prediction, targets):
    return optax.sigmoid_binary_cross_entropy(prediction.extra["doomed"], targets)


doomed = zero.Head("doomed", target=doomed_stones, symmetry=go.transform_grid, loss=doomed_loss)
network = zero.Network(Convolutions(), encode=encode, heads=[doomed])


def main(config, out, games):
    model = zero.train_model(config, out, network=network, optimizer=optax.adam(3e-3))
    result = zero.play_match(model, "random", games=games)
    print(f"won {result.wins} of {games} against random")


if __name__ == "__main__":
    main(zero.preset("smoke", minutes=2), Path("runs/own-network"), games=100)
