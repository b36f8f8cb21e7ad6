"""What a program may see of the marker's machine. `guest.py` applies these rules to itself, through Landlock."""

import os
import site
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from c4env.runtime.kernel_cache import cache_root
from c4env.user_code import OURS

_FIRST_LANDLOCK = {"files": 1, "network": 4}  # the version that brought each protection
_INSTALLED = ("bin", "sbin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")  # the parts of an installation
_SYSTEM = (
    "usr/share",
    "etc/ld.so.cache",
    "etc/localtime",
    "etc/java*",
    "etc/ssl/openssl.cnf",
    "dev/*random",
    "dev/zero",
    "proc/*info",
    "proc/stat",
    "sys/devices/system/cpu",
)
_KEPT_VARIABLES = ("LD_LIBRARY_PATH", "SYSTEMROOT")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "C4_THREADS"), "1")


@cache
def protections() -> list[str]:
    """Those that this system offers."""
    if sys.platform != "linux":
        return []
    from py_landlock import LandlockError, get_abi_version

    try:
        return [name for name, first in _FIRST_LANDLOCK.items() if get_abi_version() >= first]
    except LandlockError:
        return []


def search_path() -> str:
    """Where a command is looked for. `python` is the one that runs c4."""
    return os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])


def environment(scratch: Path, is_bare: bool) -> dict[str, str]:
    """Matches run side by side, so libraries get one thread. The order of a set of texts is chance too."""
    settings = _ONE_THREAD | {"PYTHONHASHSEED": "0"}
    path = {"PATH": search_path()}
    if not is_bare:
        return settings | dict(os.environ) | path
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    folders = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(scratch))
    folders |= {"C4_CACHE": str(cache_root() or scratch), "PYTHONUSERBASE": site.getuserbase()}
    return settings | path | kept | folders | {"USER": "player", "LANG": "C.UTF-8", "PYTHONUTF8": "1"}


def packages() -> dict[str, str]:
    """By name, the `__init__.py` of c4env's packages and of others that are imported from a checkout."""
    places = [Path(entry).resolve() for entry in sys.path if not Path(entry).is_relative_to(sys.base_prefix)]
    checkouts = [place for place in places if place != Path.cwd() and place not in _site_folders()]
    found = {file.parent.name: str(file) for place in checkouts[::-1] for file in place.glob("*/__init__.py")}
    return found | {name: spec.origin for name in OURS if (spec := find_spec(name)) and spec.origin}


def readable(programs: Iterable[Path]) -> list[str]:
    """The installed software, with `programs` and what was installed with them. It has none of the marker's files."""
    programs = [path for program in programs for path in (program, program.resolve())]
    prefixes = ["/", "/usr", "/usr/local", sys.prefix, sys.base_prefix]
    prefixes += [str(program.parents[1]) for program in programs if program.parent.name == "bin"]
    paths = [Path(prefix, part) for prefix in prefixes for part in _INSTALLED]
    paths = [path for path in paths if not Path.cwd().is_relative_to(path.resolve())]
    paths += [*programs, *_system(), *_site_folders(), *(Path(file).parent for file in packages().values())]
    paths += [root / "kernels"] if (root := cache_root()) else []
    return [str(path) for path in paths if os.access(path, os.R_OK)]


@cache
def _system() -> list[Path]:
    return [path for pattern in _SYSTEM for path in Path("/").glob(pattern)]


def _site_folders() -> list[Path]:
    return [Path(entry).resolve() for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
