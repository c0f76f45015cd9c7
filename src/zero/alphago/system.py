"""The whole 2016 system as one model, whose file holds every network and the search's settings."""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from zero.alphago.evaluator import MixedEvaluator, Part
from zero.alphago.networks import build
from zero.alphago.search import MixedSearchConfig
from zero.alphago.search_config import MixConfig
from zero.errors import ZeroError
from zero.nets.model import Model, digest_of, from_stored, write_stored
from zero.nets.network import Variables

PARTS = ("policy", "rollout", "tree", "reinforce", "value")


@dataclasses.dataclass(frozen=True, eq=False)
class AlphaGo(Model):
    """Its own `network` and `variables` are the supervised policy's."""

    parts: Mapping[str, Model] = dataclasses.field(repr=False)
    mix: MixConfig

    @classmethod
    def of(cls, parts: Mapping[str, Model], mix: MixConfig) -> Self:
        policy = parts["policy"]
        sources = dict.fromkeys(name for part in parts.values() for name in part.learned_from)
        return cls(
            policy.network,
            policy.variables,
            policy.size,
            policy.komi,
            0,
            parts,
            mix,
            learned_from=tuple(sources),
        )

    @classmethod
    def from_stored(cls, path: Any, header: dict[str, Any], variables: Variables) -> Self:
        try:
            parts = {
                name: from_stored(path, header["parts"][name], variables[name], build)
                for name in PARTS
            }
            return cls.of(parts, MixConfig().replace(**header["search"]))
        except KeyError as error:
            raise ZeroError(f"{path} is damaged: it has no {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        header = {
            "parts": {name: part.header() for name, part in self.parts.items()},
            "search": dataclasses.asdict(self.mix),
            "iteration": self.iteration,
            "learned_from": self.learned_from,
        }
        write_stored(path, header, {name: part.variables for name, part in self.parts.items()})

    def with_search(self, **changes: Any) -> Self:
        """The same networks under other settings: `with_search(rollout_share=0)`."""
        return dataclasses.replace(self, mix=self.mix.replace(**changes))

    def predict(self, states: Any) -> Any:
        value_logit = self.parts["value"].predict(states).value_logit
        return super().predict(states).replace(value_logit=value_logit)

    @property
    def has_value(self) -> bool:
        return True

    def digest(self) -> str:
        return digest_of({name: part.variables for name, part in self.parts.items()})

    def flops(self, size: int) -> int:
        return super().flops(size) + self.parts["value"].flops(size)

    def evaluator(self) -> MixedEvaluator:
        def part(name: str) -> Part:
            return self.parts[name].network, self.parts[name].variables

        return MixedEvaluator(
            self.mix, part(self.mix.prior), part("value"), part("rollout"), np.uint32(0)
        )

    def search_config(self, simulations: int) -> MixedSearchConfig:
        return MixedSearchConfig.of(self.mix, simulations)
