"""Searches apart from values: a spec's option `depth`, `effort` or `simulations` works on any player with values."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from c4env.errors import InputError, shown
from c4env.game.positions import Positions
from c4env.player import Player
from c4env.player.source import source_of
from c4env.player.wrappers import for_lone_positions, with_facts
from c4env.registry import Part, Registry, check_keywords, passes_options_on
from c4env.runtime.kernels import Array

SEARCHES = Registry("search", "c4env.searches", reserved=("noise", "checkpoint", "untrained"))


@runtime_checkable
class Values(Protocol):
    """What a search needs of an agent. It may also have the members `guarantees`, `policy` and `foresight`."""

    def expected_results(self, positions: Positions) -> Array:
        """(n,) floats for the side to move in unfinished positions, from -1 for a loss to 1 for a win."""
        ...


def register_search(name: str) -> Callable[[Part], Part]:
    """A decorator that makes `name=N` an option of every player that has values.

    What it decorates is called with the values and N, and with any further options as keywords, and gives a player.
    """
    return SEARCHES.decorator(name)


def build_with_options(
    factory: Callable[..., Any], arguments: list[Any], options: Mapping[str, Any], also: Iterable[str] = ()
) -> Player:
    """Call a factory with a spec's options. A search that is none of its own parameters goes round its player.

    `also` are the options that the caller has taken out, for a message that lists them all.
    """
    asked, own = [key for key in options if key in SEARCHES], inspect.signature(factory).parameters
    if len(asked) > 1:
        raise InputError(f"{' and '.join(asked)} are different searches. Give one of them.")
    if asked and asked[0] not in own and not passes_options_on(factory):
        player = build_with_options(factory, arguments, {key: options[key] for key in options if key in own}, also)
        return searching(player, asked[0], **{key: options[key] for key in options if key not in own})
    check_keywords(factory, len(arguments), options, also=("noise", *also))
    player = factory(*arguments, **options)
    if not isinstance(player, Player):
        raise InputError(f"its factory gave {shown(player)}, which has no choose(positions, rng).")
    return player


def searching(player: Player, search: str, /, **options: Any) -> Player:
    """That search on the player's member `values`, or else on its own `expected_results`."""
    values: object = getattr(player, "values", None)
    values = values if isinstance(values, Values) else for_lone_positions(player)
    if not isinstance(values, Values):
        raise InputError(
            f"it has no values to search on, so leave {search} out. A player of your own gives its values by a "
            "method expected_results(positions)."
        )
    amount = options.pop(search)
    check_keywords(SEARCHES[search], 2, options)
    facts = {"source": source_of(player), "board": getattr(player, "board", None)}
    return with_facts(SEARCHES[search](values, amount, **options), **{k: v for k, v in facts.items() if v})
