"""What players that are paid by the request are about to use in a command, and what they have used."""

import logging
from dataclasses import dataclass

from c4env.player.agents import Agent
from c4env.player.declarations import Meter, meter_of


@dataclass(frozen=True)
class Usage:
    """A player's replies in one command. A report shows each one that is in its list `usage`."""

    player: str
    file: str | None  # that holds the replies
    replies: int = 0
    reused: int = 0  # those that were in the file already
    unreadable: int = 0
    cut_off: int = 0
    illegal: int = 0
    prompt_tokens: int = 0  # of all the replies, where the model tells
    reply_tokens: int = 0

    def __str__(self) -> str:
        said = [
            f"{self.player} gave {self.replies:,} replies, of which {self.unreadable:,} were unreadable, "
            f"{self.cut_off:,} cut off and {self.illegal:,} for a full column."
        ]
        if self.prompt_tokens or self.reply_tokens:
            said.append(f"Tokens: {self.prompt_tokens:,} in prompts and {self.reply_tokens:,} in replies.")
        if self.file:
            said.append(f"The replies are in {self.file}.")
        if self.reused:
            said.append(
                f"{self.reused:,} were there already, and were reused. If the model has changed, delete the file."
            )
        return " ".join(said)


class Costs:
    """The meters of one command's players."""

    def __init__(self) -> None:
        self._names: dict[Meter, str] = {}

    def expect(self, agent: Agent, positions: int = 0, games: int = 0) -> None:
        """Before an agent is first asked: start its meter, and say how many requests this much work may take."""
        if meter := meter_of(agent.player):
            most = positions + games * ((agent.board.cells + 1) // 2)
            logging.getLogger("c4env").warning("About to make up to %s requests to %s.", f"{most:,}", agent.name)
            meter.start()
            self._names[meter] = agent.name

    def usage(self) -> list[Usage]:
        return [Usage(name, meter.file, **meter.counts) for meter, name in self._names.items()]
