"""Prints the lowest version that pyproject.toml allows of each dependency, with those of the extras that are named."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
requirements = project["dependencies"] + [r for extra in sys.argv[1:] for r in project["optional-dependencies"][extra]]
for requirement in requirements:
    bound = re.match(r"([\w.-]+(?:\[.*\])?)>=([\d.]+)", requirement)
    if not bound:
        sys.exit(f"'{requirement}' in pyproject.toml has no lowest version. Write it as NAME>=VERSION.")
    print(f"{bound[1]}=={bound[2]}")
