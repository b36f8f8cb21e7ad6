"""A run folder as bytes, since a worker may share no disk with the client."""

import io
import shutil
import zipfile
from pathlib import Path


def pack(folder: Path) -> bytes:
    parcel = io.BytesIO()
    with zipfile.ZipFile(parcel, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            if not path.name.startswith("."):
                archive.write(path, path.relative_to(folder))
    return parcel.getvalue()


def unpack(parcel: bytes, folder: Path) -> None:
    """Make `folder`, which appears whole or not at all."""
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    with zipfile.ZipFile(io.BytesIO(parcel)) as archive:
        archive.extractall(draft)
    draft.rename(folder)
