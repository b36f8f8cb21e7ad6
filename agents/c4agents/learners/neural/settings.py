"""The `neural` learner's settings, which load PyTorch only once they build something."""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from pydantic import model_serializer, model_validator

from c4agents.learner import Learner, State
from c4agents.learners.neural.hyperparameters import BUILT_IN, Device, Hyperparameters
from c4agents.learners.neural.methods.alphazero import AlphaZero
from c4agents.learners.neural.methods.dqn import Dqn
from c4agents.learners.neural.methods.method import METHODS, Method
from c4agents.learners.neural.methods.ppo import Ppo
from c4agents.learners.neural.methods.value import Value
from c4agents.learners.neural.search.forest import Puct
from c4agents.settings import SearchOptions, Settings, lower_case
from c4env.errors import InputError, one_of, require_extra
from c4env.game.board import Board
from c4env.player import Player


class _ShortKeys(Value.Options, Ppo.Options, Dqn.Options, AlphaZero.Options):
    """The options of our own methods may also stand directly under `learner`, and are stored there."""


class NeuralSettings(_ShortKeys, Hyperparameters):
    @model_validator(mode="before")
    @classmethod
    def _with_checked_options(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = cls.by_plain_keys(given)
        options = METHODS.find(str(lower_case(values.get("method", "value")))).Options
        checked = options.read(values.get("method_options") or {}, "method_options")
        if issubclass(cls, options):
            return values | checked.model_dump(exclude_unset=True) | {"method_options": {}}
        return values | {"method_options": checked.model_dump(mode="json")}

    @model_serializer(mode="wrap")
    def _without_other_methods_defaults(self, serialise: Any) -> Any:
        unused = {name for name in self._others_keys() if self._is_default(name)}
        return {name: value for name, value in serialise(self).items() if name not in unused}

    def method_class(self) -> type[Method]:
        return METHODS.find(self.method)

    def options(self) -> Settings:
        """Those of its method."""
        options = self.method_class().Options
        own = {name: getattr(self, name) for name in options.model_fields} if isinstance(self, options) else {}
        return options.model_validate(own | self.method_options)

    def default_search(self) -> SearchOptions:
        return {"depth": int(self.method_class().plays_by == "values")}

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        """A config of format 1 or 2 has every method's keys, so there only one that was changed counts as given."""
        is_stored = {"clip", "entropy", "exploration", "trace"} <= self.model_fields_set
        for name in self._others_keys():
            if name in self.model_fields_set and not (is_stored and self._is_default(name)):
                instead = f", which reads learner.method_options.{name}" * (name in self.method_options)
                yield name, f"with method {self.method}{instead}"
        for name in ("width", "blocks") if self.network not in BUILT_IN else ():
            if not self._is_default(name):
                yield name, f"with network {self.network}"
        if self.optimiser == "adam" and self.weight_decay and not self._is_default("weight_decay"):
            yield "weight_decay", "with optimiser adam, which has none"

    def _others_keys(self) -> list[str]:
        options = self.method_class().Options
        own = options.model_fields if isinstance(self, options) else ()
        return [name for name in _ShortKeys.model_fields if name not in own]

    def _is_default(self, name: str) -> bool:
        return getattr(self, name) == type(self).model_fields[name].default

    def build(self, board: Board, seed: int) -> Learner:
        require_extra("neural", "torch")
        from c4agents.learners.neural.learner import NeuralLearner

        return NeuralLearner(self, self.method_class(), self.options(), board, seed)

    def build_player(
        self,
        board: Board,
        seed: int,
        state: State | None,
        depth: int | None = None,
        device: str | None = None,
        simulations: int | None = None,
        puct: float | None = None,
        prior_temperature: float | None = None,
    ) -> Player:
        """By default it plays on the device that it trained on or, on a machine without that, on the CPU."""
        require_extra("neural", "torch")
        from c4agents.learners.neural.learner import plain_player, stored_model
        from c4agents.learners.neural.search.tree_player import TreePlayer

        chosen = None if device is None else one_of("device", device, get_args(Device))
        constants = {k: v for k, v in (("weight", puct), ("temperature", prior_temperature)) if v is not None}
        if simulations is None:
            if constants:
                raise InputError("puct and prior_temperature are for the tree search. Give simulations too.")
            return plain_player(stored_model(self, board, seed, state, chosen), self.method_class(), depth)
        if depth is not None:
            raise InputError("depth and simulations are two different searches. Give one of them.")
        return TreePlayer(stored_model(self, board, seed, state, chosen), simulations, Puct(**constants))

    def fixed_threads(self) -> int:
        return self.threads
