"""Stands in for the end of a submission, where the export writes the agent's own values."""

from typing import Any

SETTINGS: dict[str, Any] = {}
WEIGHTS = ""  # a file's bytes, in base64
