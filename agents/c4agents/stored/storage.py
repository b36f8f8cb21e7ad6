"""Files that are never half written, archives of arrays that are never code, and folders with one writer."""

import errno
import glob
import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import psutil
from filelock import FileLock, Timeout

from c4agents.stored.migrations import VERSION
from c4env.errors import InputError
from c4env.runtime.kernels import Array

PACKAGED = Path(__file__).parents[1] / "data"  # the agents and the book that come with c4env
MAX_UNPACKED_BYTES = 8 * 2**30
_HEADER = "header"


class DamagedFileError(InputError):
    """A stored file is cut short, corrupt, or of another kind."""


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that is written beside `path`, synced, and only then renamed to it."""
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve() if path.is_symlink() else path
    _clear_leftovers(path)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            sync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            sync(folder)
        finally:
            os.close(folder)


def _clear_leftovers(path: Path) -> None:
    """Those of a process that was killed while it wrote this file."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        writer = partial.suffixes[-2][1:]
        with suppress(OSError, OverflowError):
            if writer.isdecimal() and not psutil.pid_exists(int(writer)):
                partial.unlink()


def sync(descriptor: int) -> None:
    """Get a file or a folder onto the disk, where its drive can do that: some shared ones can't."""
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):
            raise


def fits_in_archive(size: int) -> bool:
    """Whether arrays of `size` bytes can be read back, with room for their headers."""
    return size <= 0.999 * MAX_UNPACKED_BYTES


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def write_archive(path: Path, header: Mapping[str, Any], arrays: Mapping[str, Array], compress: bool = False) -> None:
    """An .npz of a JSON header and plain arrays. The same contents always give the same bytes."""
    members = {_HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8)}
    members |= {f"arrays/{name}": array for name, array in arrays.items()}
    if not fits_in_archive(sum(np.asarray(array).nbytes for array in members.values())):
        raise InputError(
            f"{path} would pass the limit of {MAX_UNPACKED_BYTES >> 30} GB. Use a smaller learner or pool."
        )
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with replacing(path) as file, zipfile.ZipFile(file, "w", method) as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archive(
    path: Path, kind: str, version: int, *, header_only: bool = False
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and arrays of an archive whose header says `format: kind`, in `version` or an earlier one."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
            header = json.loads(_read_array(archive, f"{_HEADER}.npy").tobytes())
            if header["format"] != kind:
                raise InputError(f"{path} is a {header['format']}, not a {kind}.")
            if header["version"] > version:
                raise InputError(
                    f"{path} was written by a newer c4env (format {header['version']}; this one reads up to "
                    f"{version}). Upgrade c4env to open it."
                )
            names = [] if header_only else [name for name in archive.namelist() if name.startswith("arrays/")]
            return header, {name[len("arrays/") : -len(".npy")]: _read_array(archive, name) for name in names}
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error
    except Exception as error:  # zip, zlib, NumPy and JSON each have their own ways to fail on corrupt bytes
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the machine's trouble, which says nothing about the file
        raise DamagedFileError(f"{path} is damaged, or is not a {kind} ({error}).") from error


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end is also what checks the CRC
            raise ValueError(f"{name} is longer than its header says")
        return array


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The right to write into a folder. The operating system holds the lock, so it dies with the process."""
    lock = FileLock(folder / ".lock", timeout=0.5)  # long enough to outlast the glance of `is_locked`
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Wait for it to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def is_locked(folder: Path) -> bool:
    """Whether a process is writing into the folder."""
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock", timeout=0):
            return False
    except Timeout:
        return True
    except OSError:  # a folder that we may only read
        return False


def read_marker(path: Path, kind: str) -> dict[str, Any]:
    """The JSON file that says what its folder is: a run or a sweep."""
    try:
        marker = json.loads(path.read_bytes())
        ours, too_new = marker["format"] == f"c4env {kind}", marker["version"] > VERSION
    except (OSError, ValueError, KeyError, TypeError):
        ours = False
    if not ours:
        command = "train" if kind == "run" else kind
        raise InputError(
            f"{path.parent} has no readable {path.name}, so it is not a {kind} folder that `c4 {command}` wrote."
        )
    if too_new:
        raise InputError(f"{path.parent} was written by a newer c4env (format {marker['version']}). Upgrade c4env.")
    return marker


def write_marker(path: Path, kind: str, values: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({**values, "format": f"c4env {kind}", "version": VERSION}, indent=1) + "\n")
