"""Stands in for the parts of a submission where the export writes the agent's own values and code."""

from typing import Any

SETTINGS: dict[str, Any] = {}
WEIGHTS = ""  # a file's bytes, in base64
model: Any = None  # a neural agent's function of its weights and an observation
