"""How a report says that an agent didn't begin from nothing, or didn't learn from play alone."""

from c4agents.origin import Origin
from c4train.tables import Block, paragraph


def origin_blocks(origin: Origin, who: str = "Its run") -> list[Block]:
    return [paragraph(" ".join(sentences))] if (sentences := origin.sentences(who)) else []


def origin_cells(origin: Origin) -> dict[str, object]:
    return {"warm_start": origin.warm_start is not None, "solver_scores": origin.solver_scores}
