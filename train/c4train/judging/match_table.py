"""Matches as a table, which fits in 80 columns."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from c4train.tables import Block, Table, percent


def match_blocks(matches: Sequence[Mapping[str, Any]], earlier: Sequence[Mapping[str, Any]]) -> list[Block]:
    """The matches are as in `c4 eval --json`. `earlier` has the same ones from before training, or is empty."""
    header = ["Opponent", "Wins (95%)", "Score", "First\nW-D-L", "Second\nW-D-L", "Distinct\ngames"]
    rows: list[list[object]] = []
    opponent = None
    for match, before in zip_longest(matches, earlier):
        if match["opponent"] != opponent:
            opponent = match["opponent"]
            rows.append([opponent])
        both = match["both"]
        rows.append(
            [
                "  openings" if match["opening_plies"] else "  empty board",
                percent(both["win_rate"], both["win_interval"]),
                percent(both["score"]),
                *("{wins}-{draws}-{losses}".format(**match[seat]) for seat in ("first", "second")),
                both["distinct"],
                *([percent(before["both"]["win_rate"])] if before else []),
            ]
        )
    plies, forfeits = matches[-1]["opening_plies"], sum(match["both"]["forfeits"] for match in matches)
    legend = [
        f"Each row is {matches[0]['both']['games']:,} games."
        + (f" An opening is {plies} random plies." if plies else ""),
        "W-D-L: wins, draws and losses when moving first or second. In the score a draw",
        "counts half. The 95% interval takes only the distinct games as its sample.",
        *(["Untrained wins: the same agent before its first training game."] if earlier else []),
        *([f"Forfeits: {forfeits:,} of the losses were by a full column or another fault."] if forfeits else []),
    ]
    return [Table([*header, "Untrained\nwins"] if earlier else header, rows), "\n".join(legend)]
