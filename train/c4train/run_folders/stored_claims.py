"""The claims that checkpoint files store, read without their weights and without the user's modules."""

from dataclasses import dataclass
from pathlib import Path

from c4agents.stored.checkpoint import FORMAT, VERSION
from c4agents.stored.claims import Claim
from c4agents.stored.storage import DamagedFileError, read_archive


@dataclass(frozen=True)
class ClaimedFile:
    checkpoint: str
    board: str
    claims: list[Claim]


def read_claims(path: Path) -> ClaimedFile:
    header = read_archive(path, FORMAT, VERSION, header_only=True)[0]
    claims = header.get("claims", [])
    if not isinstance(claims, list):
        raise DamagedFileError(f"{path} is damaged: its claims are not a list.")
    return ClaimedFile(str(path), str(header.get("board")), [Claim.read(claim, str(path)) for claim in claims])
