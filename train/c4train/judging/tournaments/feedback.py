"""A page for each entrant: its results, its faults and its diagnosis. It names no other student."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from c4train.judging.faults import Fault, fault_blocks
from c4train.judging.tournaments.standings import Rating, Tournament
from c4train.tables import Block, Picture, Report, Table, bullets, percent


@dataclass(frozen=True, repr=False)
class Feedback(Report):
    rating: Rating
    scores: dict[str, float | None]  # against each opponent of a ladder
    faults: list[Fault]
    diagnosis: str  # as HTML

    def blocks(self) -> list[Block]:
        rating = self.rating
        rows = [[f"Score in {rating.games:,} games", percent(rating.score, rating.score_interval)]]
        rows += [[f"Score against {name}", percent(score)] for name, score in self.scores.items()]
        rows += [["Errors in test positions", percent(rating.error_rate, rating.error_interval)]]
        return [
            Table(["Result", "Share (95%)"], rows),
            "In a score, a draw counts half. An error is a move that throws away a win or a draw.",
            *fault_blocks(self.faults),
            *([bullets("Notes:", rating.notes)] if rating.notes else []),
            Picture("", lambda: self.diagnosis),
        ]


def feedback_pages(result: Tournament, diagnoses: Mapping[str, str]) -> dict[str, str]:
    """By file name. Those are safe on every system, and differ by more than letter case."""
    pages: dict[str, str] = {}
    for rating, scores in sorted(zip(result.ratings, result.scores, strict=True), key=lambda row: row[0].player):
        stem = re.sub(r'[\0-\x1f<>:"/\\|?*]', "_", rating.player).encode(errors="replace")[:200].decode(errors="ignore")
        while f"{stem}.html".lower() in map(str.lower, pages):
            stem += "_"
        faults = [fault for fault in result.faults if fault.player == rating.player]
        against = dict(zip(result.opponents, scores, strict=False))
        page = Feedback(rating, against, faults, diagnoses.get(rating.player, ""))
        pages[f"{stem}.html"] = page.as_page(f"Feedback on {rating.player}")
    return pages
