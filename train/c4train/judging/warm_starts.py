"""How a report says that an agent didn't begin from nothing."""

from c4train.tables import Block, paragraph


def warm_start_blocks(start_from: str | None, who: str = "Its run") -> list[Block]:
    if start_from is None:
        return []
    return [paragraph(f'{who} had a warm start from {start_from}, so "untrained" means that agent, where it began.')]
