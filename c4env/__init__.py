"""Connect Four: the rules, the Gymnasium environment and the `Player` protocol."""

import gymnasium

from c4env import text
from c4env.errors import InputError
from c4env.game.board import Board
from c4env.game.games import Games, Transitions
from c4env.game.positions import Positions
from c4env.player import Player, as_player
from c4env.player.agents import make_player
from c4env.player.declarations import Guarantees, Scale
from c4env.player.searches import register_search
from c4env.player.specs import register_player
from c4env.player.text_player import as_text_player
from c4env.runtime.threads import set_threads

__all__ = [
    "Board",
    "Games",
    "Guarantees",
    "InputError",
    "Player",
    "Positions",
    "Scale",
    "Transitions",
    "as_player",
    "as_text_player",
    "make_player",
    "register_player",
    "register_search",
    "set_threads",
    "text",
]

gymnasium.register(
    "ConnectFour-v0",
    entry_point="c4env.env:ConnectFourEnv",
    vector_entry_point="c4env.vector:ConnectFourVectorEnv",
)
gymnasium.register("ConnectFourText-v0", entry_point="c4env.text_env:ConnectFourTextEnv")
