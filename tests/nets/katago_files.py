"""Writes small KataGo network files with random weights, which KataGo itself can run."""

import gzip

import numpy as np

TRUNK, MIDDLE, POOLED, HEAD = 8, 6, 2, 4


def network_file(path, version, **header):
    """From version 11 the activations are Mish, and the last block is a nested bottleneck."""
    parts = _Writer(version, is_binary=".bin" in path.name).whole(**header)
    contents = b"".join(parts)
    path.write_bytes(gzip.compress(contents) if path.suffix == ".gz" else contents)
    return path


class _Writer:
    def __init__(self, version, is_binary):
        self.version, self.is_binary = version, is_binary
        self.chance, self.parts = np.random.default_rng(version), []

    def words(self, *words):
        self.parts += [f"{word}\n".encode() for word in words]

    def weights(self, *shape, mean=0.0, spread=None):
        spread = spread or 1 / np.sqrt(np.prod(shape[:-1]))
        values = self.chance.normal(mean, spread, shape).astype("<f4")
        if self.is_binary:
            self.parts.append(b"@BIN@" + values.tobytes() + b"\n")
        else:
            self.words(*(" ".join(map(str, row)) for row in values.reshape(-1, shape[-1])))

    def convolution(self, width, inputs, outputs):
        self.words("convolution", width, width, inputs, outputs, 1, 1)
        self.weights(width, width, inputs, outputs)

    def matrix(self, inputs, outputs):
        self.words("matrix", inputs, outputs)
        self.weights(inputs, outputs)

    def bias(self, channels):
        self.words("bias", channels)
        self.weights(channels, spread=0.3)

    def activation(self):
        self.words("activation", *["ACTIVATION_MISH"] * (self.version >= 11))

    def norm(self, channels):
        self.words("norm", channels, 0.01, 1, 1)
        for mean in (0, 1, 1, 0):
            self.weights(channels, mean=mean, spread=0.2)
        self.activation()

    def pooling(self, inputs, pooled, outputs, width):
        self.convolution(width, inputs, pooled)
        self.norm(pooled)
        self.matrix(3 * pooled, outputs)

    def block(self, kind, channels):
        is_nested = kind == "nested_bottleneck_block"
        width, inner = (1, MIDDLE) if is_nested else (3, MIDDLE - POOLED * (kind == "gpool_block"))
        self.words(kind, "block", *[2] * is_nested)
        self.norm(channels)
        self.convolution(width, channels, inner)
        if kind == "gpool_block":
            self.pooling(channels, POOLED, inner, width)
        for nested in ("gpool_block", "ordinary_block") * is_nested:
            self.block(nested, inner)
        self.norm(inner)
        self.convolution(width, inner, channels)

    def whole(self, planes=22, imitates=0, last_block=None):
        version = self.version
        self.words("tiny", version, planes, 19, *[20, 20, 20, 30, 40, 0.25, 150] * (version >= 13))
        self.words(*[imitates, *[0] * 7] * (version >= 15))
        self.words("trunk", 2, TRUNK, MIDDLE, MIDDLE - POOLED, POOLED, POOLED)
        self.words(*[0] * 6 * (version >= 15))
        self.convolution(3 if version >= 11 else 5, planes, TRUNK)
        self.matrix(19, TRUNK)
        self.block("gpool_block", TRUNK)
        usual = "nested_bottleneck_block" if version >= 11 else "ordinary_block"
        self.block(last_block or usual, TRUNK)
        self.norm(TRUNK)
        self.heads()
        return self.parts

    def heads(self):
        version = self.version
        policies = 4 if version >= 16 else 2 if version >= 12 else 1
        self.words("policy")
        self.convolution(1, TRUNK, HEAD)
        self.pooling(TRUNK, HEAD, HEAD, width=1)
        self.norm(HEAD)
        self.convolution(1, HEAD, policies)
        self.matrix(3 * HEAD, HEAD if version >= 15 else policies)
        if version >= 15:
            self.bias(HEAD)
            self.activation()
            self.matrix(HEAD, policies)
        self.words("value")
        self.convolution(1, TRUNK, HEAD)
        self.norm(HEAD)
        self.matrix(3 * HEAD, MIDDLE)
        self.bias(MIDDLE)
        self.activation()
        for outputs in (3, 6 if version >= 9 else 4):
            self.matrix(MIDDLE, outputs)
            self.bias(outputs)
        self.convolution(1, HEAD, 1)
