"""Reading what Kaggle gives, and the weights at the end of this file."""

import base64
import io
from typing import Any

from c4train.exporting.template.stored import SETTINGS, WEIGHTS


def field(values: Any, name: str, default: Any = None) -> Any:
    return values.get(name, default) if isinstance(values, dict) else getattr(values, name, default)


def check_game(configuration: Any) -> None:
    for name in ("columns", "rows", "inarow"):
        if field(configuration, name, SETTINGS[name]) != SETTINGS[name]:
            raise ValueError(
                f"This agent was trained with {name} = {SETTINGS[name]}, not {field(configuration, name)}."
            )


def stored_file() -> io.BytesIO:
    return io.BytesIO(base64.b64decode(WEIGHTS))
