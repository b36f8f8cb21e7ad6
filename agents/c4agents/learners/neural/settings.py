"""The `neural` learner's settings, which load PyTorch only once they build something."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import ConfigDict, model_validator

from c4agents.learner import Learner, State
from c4agents.learners.neural.hyperparameters import BUILT_IN, Device, Hyperparameters
from c4agents.learners.neural.methods.alphazero import AlphaZero
from c4agents.learners.neural.methods.dqn import Dqn
from c4agents.learners.neural.methods.method import METHODS, Method
from c4agents.learners.neural.methods.ppo import Ppo
from c4agents.learners.neural.methods.value import Value
from c4agents.settings import SearchOptions, Settings, lower_case, plain_key
from c4env.errors import InputError, one_of, require_extra, shown
from c4env.game.board import Board
from c4env.player import Player


class NeuralSettings(Hyperparameters):
    """Its further keys are its method's options. One with the name of a setting above stands in `method_options`."""

    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        name = next((str(lower_case(value)) for key, value in given.items() if plain_key(key) == "method"), "value")
        options = METHODS.find(name).Options
        values = cls.by_plain_keys(given, also=[*options.model_fields, *_built_in_options()])
        further = {
            key: values.pop(key) for key in options.model_fields.keys() & values.keys() - cls.model_fields.keys()
        }
        nested = values.pop("method_options", None) or {}
        if not isinstance(nested, Mapping):
            raise InputError(f"method_options: expected keys with values, not {shown(nested)}.")
        checked = options.read(further | options.by_plain_keys(nested), f"the method {name}")
        for key, value in checked.model_dump(mode="json").items():
            (values.setdefault("method_options", {}) if key in cls.model_fields else values)[key] = value
        return values

    def method_class(self) -> type[Method]:
        return METHODS.find(self.method)

    def options(self) -> Settings:
        """Those of its method."""
        options = self.method_class().Options
        further = {key: value for key, value in (self.model_extra or {}).items() if key in options.model_fields}
        return options.model_validate(further | self.method_options)

    def default_search(self) -> SearchOptions:
        return {"depth": int(self.method_class().plays_by == "values")}

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        for name in sorted((self.model_extra or {}).keys() - self.method_class().Options.model_fields.keys()):
            yield name, f"with method {self.method}"
        for name in ("width", "blocks") if self.network not in BUILT_IN else ():
            if not self._is_default(name):
                yield name, f"with network {self.network}"
        if self.optimiser == "adam" and self.weight_decay and not self._is_default("weight_decay"):
            yield "weight_decay", "with optimiser adam, which has none"

    def _is_default(self, name: str) -> bool:
        return getattr(self, name) == type(self).model_fields[name].default

    def build(self, board: Board, seed: int) -> Learner:
        require_extra("neural", "torch")
        from c4agents.learners.neural.learner import NeuralLearner

        return NeuralLearner(self, self.method_class(), self.options(), board, seed)

    def build_player(
        self, board: Board, seed: int, state: State | None, depth: int | None = None, device: str | None = None
    ) -> Player:
        """By default it plays on the device that it trained on or, on a machine without that, on the CPU."""
        require_extra("neural", "torch")
        from c4agents.learners.neural.learner import plain_player, stored_model

        chosen = None if device is None else one_of("device", device, get_args(Device))
        return plain_player(stored_model(self, board, seed, state, chosen), self.method_class(), depth)

    def fixed_threads(self) -> int:
        return self.threads


def _built_in_options() -> list[str]:
    """A recipe may have these, and so they are no mistake where its method has been changed."""
    return [key for method in (Value, Ppo, Dqn, AlphaZero) for key in method.Options.model_fields]
