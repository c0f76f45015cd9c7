"""Reads a KataGo network file: its layers in order, each with a name, its sizes and its weights.

Weights are decimal numbers in a `.txt` file, and float32 after the mark `@BIN@` in a `.bin` file.
"""

import math
from typing import IO, Any, NamedTuple

import flax.linen as nn
import numpy as np

from zero.errors import ZeroError
from zero.nets.katago import layers, planes

VERSIONS = range(8, 17)  # from the g170 run to kata1's convolutional networks
_MOST_WEIGHTS = 2**26  # in one layer
_MOST_BLOCKS = 200
_LONGEST_WORD = 256
_BINARY = b"@BIN@"


class Part(NamedTuple):
    """A module, and its weights as Flax nests them."""

    module: Any
    weights: dict[str, Any]


class Contents(NamedTuple):
    name: str
    network: Part


class Malformed(ValueError):
    """The file doesn't follow the format."""


def read(file: IO[bytes]) -> Contents:
    """Raises EOFError if the file is cut short, and ZeroError if its kind isn't supported."""
    words = _Words(file)
    name, version = words.word(), words.integer()
    if version not in VERSIONS:
        raise ZeroError(
            f"its format is version {version}, and Zero reads {VERSIONS[0]} to {VERSIONS[-1]}"
        )
    if (inputs := (words.integer(), words.integer())) != (planes.PLANES, planes.GLOBALS):
        raise ZeroError(
            f"it reads {inputs[0]} planes and {inputs[1]} features, which isn't Go's input"
        )
    points_a_unit = [words.number() for _ in range(7)][3] if version >= 13 else 20.0
    if version >= 15 and any(words.integers(8)):
        raise ZeroError(
            "it needs more input than the board, as a network that imitates people does"
        )
    return Contents(name, _Layers(words, version).network(points_a_unit))


def _composed(kind: type[nn.Module], **parts: Any) -> Part:
    """A module whose fields are parts, lists of parts, or plain values."""
    fields: dict[str, Any] = {}
    weights: dict[str, Any] = {}
    for name, part in parts.items():
        if isinstance(part, Part):
            fields[name], weights[name] = part
        elif isinstance(part, list):
            fields[name] = tuple(each.module for each in part)
            weights |= {f"{name}_{index}": each.weights for index, each in enumerate(part)}
        else:
            fields[name] = part
    return Part(kind(**fields), weights)


class _Layers:
    """Each method reads the next part. Arguments are evaluated in order, which is the file's."""

    def __init__(self, words: "_Words", version: int) -> None:
        self._words, self._version = words, version

    def network(self, points_a_unit: float) -> Part:
        self._words.word()
        blocks, *_ = self._words.integers(6)
        if self._version >= 15 and any(self._words.integers(6)):
            raise ZeroError("its trunk has an option that Zero doesn't know")
        return _composed(
            layers.KataGoNet,
            stem=self._convolution(widths=(1, 3, 5)),
            from_globals=self._matrix(),
            blocks=self._blocks(blocks, may_nest=True),
            top=self._norm(),
            policy=self._policy_head(),
            value=self._value_head(),
            points_a_unit=points_a_unit,
        )

    def _blocks(self, count: int, may_nest: bool) -> list[Part]:
        if not 0 < count <= _MOST_BLOCKS:
            raise Malformed(f"it has {count} blocks, and the limit is {_MOST_BLOCKS}")
        return [self._block(may_nest) for _ in range(count)]

    def _block(self, may_nest: bool) -> Part:
        kind, _ = self._words.word(), self._words.word()
        is_nested = may_nest and kind == "nested_bottleneck_block"
        if not is_nested and kind not in ("ordinary_block", "gpool_block"):
            raise ZeroError(f"it has a block of the kind {kind!r}, which Zero doesn't know")
        inner = self._words.integer() if is_nested else 0
        return _composed(
            layers.Block,
            before=self._norm(),
            first=self._convolution(),
            pooling=self._pooled_bias() if kind == "gpool_block" else None,
            inner=self._blocks(inner, may_nest=False) if is_nested else [],
            between=self._norm(),
            second=self._convolution(),
        )

    def _pooled_bias(self) -> Part:
        return _composed(
            layers.PooledBias,
            convolution=self._convolution(),
            norm=self._norm(),
            to_bias=self._matrix(),
        )

    def _policy_head(self) -> Part:
        self._words.word()
        return _composed(
            layers.PolicyHead,
            first=self._convolution(),
            pooling=self._pooled_bias(),
            norm=self._norm(),
            points=self._convolution(),
            passing=[self._matrix()]
            + ([self._bias(is_activated=True), self._matrix()] if self._version >= 15 else []),
        )

    def _value_head(self) -> Part:
        self._words.word()
        return _composed(
            layers.ValueHead,
            first=self._convolution(),
            norm=self._norm(),
            hidden=self._matrix(),
            hidden_bias=self._bias(is_activated=True),
            outcomes=self._matrix(),
            outcomes_bias=self._bias(),
            scores=self._matrix(),
            scores_bias=self._bias(),
            ownership=self._convolution(),
        )

    def _convolution(self, widths: tuple[int, ...] = (1, 3)) -> Part:
        name, (height, width, inputs, outputs, *dilation) = (
            self._words.word(),
            self._words.integers(6),
        )
        if height != width or width not in widths or dilation != [1, 1]:
            raise ZeroError(f"its convolution {name!r} has a shape that Zero doesn't know")
        return self._linear(*[width, width] * (width > 1), inputs, outputs)

    def _matrix(self) -> Part:
        self._words.word()
        return self._linear(*self._words.integers(2))

    def _linear(self, *shape: int) -> Part:
        return Part(layers.Linear(shape), {"kernel": self._words.weights(*shape)})

    def _norm(self) -> Part:
        words = self._words
        _, channels, epsilon = words.word(), words.integer(), words.number()
        has_scale, has_bias = words.integers(2)
        mean, variance = words.weights(channels), words.weights(channels)
        if not np.all(variance + epsilon > 0):
            raise Malformed("a variance isn't positive")
        scale = (words.weights(channels) if has_scale else 1) / np.sqrt(variance + epsilon)
        bias = (words.weights(channels) if has_bias else 0) - mean * scale
        return Part(layers.Affine(channels, self._activation()), {"scale": scale, "bias": bias})

    def _bias(self, is_activated: bool = False) -> Part:
        self._words.word()
        bias = self._words.weights(self._words.integer())
        activation = (
            self._activation() if is_activated else layers.ACTIVATIONS["ACTIVATION_IDENTITY"]
        )
        return Part(
            layers.Affine(len(bias), activation), {"scale": np.ones_like(bias), "bias": bias}
        )

    def _activation(self) -> layers.Activation:
        self._words.word()
        kind = self._words.word() if self._version >= 11 else "ACTIVATION_RELU"
        if kind not in layers.ACTIVATIONS:
            raise ZeroError(f"it has the activation {kind!r}, which Zero doesn't know")
        return layers.ACTIVATIONS[kind]


class _Words:
    """The file as a stream. It reads no further than it is asked to, so a wrong file fails fast."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def word(self) -> str:
        return self._word().decode(errors="replace")

    def _word(self) -> bytes:
        letters = b""
        for _ in range(_LONGEST_WORD):
            if not (letter := self._file.read(1)):
                raise EOFError
            if letters and letter.isspace():
                return letters
            letters += letter.strip()
            if letters == _BINARY:
                return letters
        raise Malformed("a word is too long")

    def number(self) -> float:
        return self._parsed(float)

    def integer(self) -> int:
        return self._parsed(int)

    def integers(self, count: int) -> list[int]:
        return [self.integer() for _ in range(count)]

    def _parsed(self, kind: type) -> Any:
        word = self.word()
        try:
            return kind(word)
        except ValueError:
            raise Malformed(f"it has {word[:20]!r} where a number belongs") from None

    def weights(self, *shape: int) -> np.ndarray:
        if min(shape) < 1 or (count := math.prod(shape)) > _MOST_WEIGHTS:
            raise Malformed(f"a layer is {shape}, and the limit is {_MOST_WEIGHTS:,} weights")
        if (first := self._word()) == _BINARY:
            if len(raw := self._file.read(4 * count)) < 4 * count:
                raise EOFError
            values = np.frombuffer(raw, "<f4")
        else:
            values = self._decimals(first, count)
        if not np.isfinite(values).all():
            raise Malformed("a weight isn't finite")
        return values.reshape(shape)

    def _decimals(self, first: bytes, count: int) -> np.ndarray:
        """A layer's last number ends a line."""
        words = [first]
        while len(words) < count:
            if not (line := self._file.readline(32 * count)).endswith(b"\n"):
                raise EOFError if len(line) < 32 * count else Malformed("a line is too long")
            words += line.split()
        try:
            return np.array(words, np.float32).reshape(count)
        except ValueError:
            raise Malformed(f"a layer doesn't have its {count:,} weights") from None
