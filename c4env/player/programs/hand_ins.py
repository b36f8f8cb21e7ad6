"""A hand-in is the files of one entrant. This copies or unpacks them, within limits, and finds their program."""

import ast
import errno
import os
import re
import shlex
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from c4env.errors import InputError, PlayerError, RefereeError, shown
from c4env.player.programs.sandbox import search_path

Files = Mapping[str, Path]  # files and folders, each by the name that its copy is to have

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAINS = ("main.py", "agent.py", "submission.py")
KAGGLES_FOLDER = "/kaggle_simulations/agent"
MAX_NESTING = 3  # archives, one inside another
_DEEPEST = 40  # folders

_LITTER = re.compile(r"\.[^.].*|.*~|#.*#|~\$.*|__MACOSX|__pycache__|venv|Thumbs\.db|desktop\.ini|Icon\r", re.IGNORECASE)
_EXECUTABLE = (b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe")  # how a script and each system's programs begin
_DISK_TROUBLE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.EIO)


@dataclass(frozen=True)
class Limit:
    megabytes: int
    files: int


LIMIT = Limit(500, 10_000)  # of one hand-in


@dataclass(frozen=True)
class _Item:
    """A file or a folder, on disk or in an archive."""

    name: str
    size: int
    is_folder: bool
    open: Callable[[], IO[bytes] | None] | None  # None for a link or a device


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(ARCHIVES) and path.is_file()


def is_model(path: Path) -> bool:
    """Whether it is data that c4 itself plays: an ONNX model, a checkpoint or a run."""
    if path.is_dir():
        return any(path.glob("checkpoints/*.npz")) and not any(path.glob("*.py"))
    return path.suffix.lower() in (".onnx", ".npz")


def entries(folder: Path) -> list[Path]:
    """What a folder holds, less the litter of systems and editors."""
    return sorted(path for path in folder.iterdir() if not _LITTER.fullmatch(path.name))


def located(target: str, is_command: bool) -> tuple[dict[str, Path], str | None, list[str]]:
    """The files that a spec names, the one that is its submission, and its command. A folder has neither of those."""
    path = Path(os.path.expanduser(target)).absolute()  # noqa: PTH111 - Path.expanduser raises on an unknown user
    if is_command and not (os.access(path, os.R_OK) and (path.is_dir() or is_archive(path))):
        return _command([str(path)] if os.path.lexists(path) else _words(target))
    if not os.access(path, os.R_OK):
        raise InputError(f"can't read {target}.")
    return files_at(path), None if path.is_dir() or is_archive(path) else path.name, []


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command.replace("\\", "/") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"its command can't be read: {error}.") from None


def _command(words: list[str]) -> tuple[dict[str, Path], None, list[str]]:
    """The program runs where it is installed. What its arguments name is copied, and they then name the copies."""
    if not (program := shutil.which(words[0], path=search_path())):
        raise InputError(f"there is no program {words[0]} that can be run. For a script, name its interpreter first.")
    files: dict[str, Path] = {}
    command = [str(Path(program).absolute())]
    for word in words[1:]:
        if os.path.lexists(word):
            path = Path(word).resolve()
            files |= {path.name: path} if path.is_dir() else files_at(path)
        command.append(path.name if os.path.lexists(word) else word)
    return files, None, command


def files_at(path: Path) -> dict[str, Path]:
    """All of a folder, or a file with those of its neighbours that it imports or names."""
    if path.is_dir():
        return {".": path}
    found, waiting = {}, [path.name]
    while waiting:
        if (name := waiting.pop()) not in found and os.path.lexists(path.parent / name):
            found[name] = path.parent / name
            waiting += _named_in(found[name]) if name.endswith(".py") else []
    return found


def _named_in(file: Path) -> Iterator[str]:
    """The relative paths that a Python file may mean by its imports and its texts."""
    with suppress(OSError, SyntaxError, ValueError, RecursionError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.alias | ast.ImportFrom):
                top = (node.name if isinstance(node, ast.alias) else node.module or "_").partition(".")[0]
                yield from (top, f"{top}.py")
            elif isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value) < 200:
                path = PureWindowsPath(node.value.removeprefix(KAGGLES_FOLDER).lstrip("/"))
                if path.parts and _is_inside(path):
                    yield path.as_posix()


def every_file(files: Files) -> dict[str, Path]:
    """With each folder replaced by what it holds."""
    return {name: path for top, given in files.items() for name, path in _walk(top, given.resolve()) if path.is_file()}


def _walk(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    yield name, path
    for entry in entries(path) if path.is_dir() and not path.is_symlink() else ():
        yield from _walk(f"{name}/{entry.name}", entry)


def copy_files(files: Files, folder: Path) -> None:
    """A link inside a folder is refused, since it could lead to the marker's files."""

    def item(name: str, path: Path) -> _Item:
        is_plain = not path.is_symlink() and (path.is_file() or path.is_dir())
        return _Item(name, path.lstat().st_size, path.is_dir(), (lambda: path.open("rb")) if is_plain else None)

    with _blaming("it can't be read", folder):
        _write((item(*each) for top, given in files.items() for each in _walk(top, given.resolve())), folder, LIMIT)


def unpack(archive: Path, folder: Path, limit: Limit) -> None:
    with _blaming(f"{archive.name} can't be unpacked", folder):
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                members = zipped.infolist()
                items = (_Item(_name_of(m), m.file_size, m.is_dir(), partial(zipped.open, m)) for m in members)
                _write(items, folder, limit)
        else:
            with tarfile.open(archive) as tar:
                items = (
                    _Item(m.name, m.size, m.isdir(), partial(tar.extractfile, m) if m.isfile() or m.isdir() else None)
                    for m in tar
                )
                _write(items, folder, limit)


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8, and doesn't set the flag that says so."""
    with suppress(UnicodeError):
        return member.filename.encode("cp437").decode()
    return member.filename


@contextmanager
def _blaming(failure: str, folder: Path) -> Iterator[None]:
    """A failure in the block is the hand-in's fault, unless it is the trouble of the marker's disk."""
    try:
        yield
    except PlayerError:
        raise
    except Exception as error:  # each format and each compression has its own ways to fail on corrupt bytes
        if isinstance(error, OSError) and error.errno in _DISK_TROUBLE:
            raise RefereeError(f"Can't write a scratch copy in {folder}: {error.strerror}.") from error
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise PlayerError("load", f"{failure}: {cause}") from error


def _write(items: Iterable[_Item], folder: Path, limit: Limit) -> None:
    """Nothing is written until all have passed."""
    wanted, size = [], 0
    for count, item in enumerate(items, start=1):
        path, size = PureWindowsPath(item.name), size + item.size  # which takes both kinds of slash
        if size > limit.megabytes * 2**20 or count > limit.files:
            raise PlayerError("load", f"it is past the limit of {limit.megabytes:,} MB and {limit.files:,} files.")
        if any(map(_LITTER.fullmatch, path.parts)):
            continue
        if len(path.parts) > _DEEPEST:
            raise PlayerError("load", f"it is past the limit of {_DEEPEST} folders, one inside another.")
        if not _is_inside(path):
            raise PlayerError("load", f"its entry {shown(item.name)} would be unpacked outside its folder.")
        if item.open is None:
            raise PlayerError("load", f"its entry {shown(item.name)} is a link or a device. Hand in plain files.")
        wanted.append((folder.joinpath(*path.parts), item))
    folder.mkdir(parents=True, exist_ok=True)
    for target, item in wanted:
        (target if item.is_folder else target.parent).mkdir(parents=True, exist_ok=True)
        if item.open and not item.is_folder and (content := item.open()):
            with content, target.open("wb") as file:
                shutil.copyfileobj(content, file)
            target.chmod(0o700)  # archives often lose the mark of a program


def _is_inside(path: PureWindowsPath) -> bool:
    return not path.anchor and ".." not in path.parts


def find_program(folder: Path, nesting: int = 0) -> Path:
    """The program nearest to the top of a scratch copy, of the first of `_KINDS` that lies there.

    If that is an archive, it is unpacked in its place, and the search goes on inside.
    """
    level = [folder]
    while level:
        if found := next(filter(None, ([path for path in level if is_kind(path)] for is_kind in _KINDS)), None):
            break
        level = [entry for path in level if path.is_dir() for entry in entries(path)]
    else:
        held = f"only {_listed(names)}" if (names := [name[2:] for name in every_file({".": folder})]) else "no file"
        raise PlayerError("load", f"it has no program, and holds {held}. Hand in a {MAINS[0]}.")
    if len(found) > 1:
        names = [path.relative_to(folder).as_posix() for path in found]
        raise PlayerError("load", f"it has several programs: {_listed(names)}. Keep one, or name one {MAINS[0]}.")
    if not is_archive(found[0]):
        return found[0]
    if nesting == MAX_NESTING:
        raise PlayerError("load", f"it is past the limit of {MAX_NESTING} archives, one inside another.")
    unpack(found[0], inside := found[0].with_name(f"{found[0].name}-unpacked"), LIMIT)
    found[0].unlink()
    return find_program(inside, nesting + 1)


def _listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")


def is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py" and path.name != "__init__.py" and path.is_file()


def _is_executable(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() in (".so", ".o", ".dll", ".dylib"):
        return False
    with path.open("rb") as file:
        return file.read(4).startswith(_EXECUTABLE)


def _is_called(name: str, path: Path) -> bool:
    return path.name.lower() == name


_KINDS: list[Callable[[Path], bool]] = [
    *(partial(_is_called, name) for name in MAINS),
    is_python,
    _is_executable,
    is_model,
    is_archive,
]
