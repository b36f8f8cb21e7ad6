"""Recipes: the configs that come with the package, and that go by their names."""

import os
from pathlib import Path

from c4env.errors import InputError, shown, suggestion


def recipes() -> dict[str, Path]:
    """They lie inside the package in a wheel, and in the checkout in an editable install."""
    package = Path(__file__).parent.parent
    folder = package / "configs" if (package / "configs").is_dir() else package.parent.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def find_config(name: str) -> Path:
    """The file of that name, or else the recipe."""
    if os.path.exists(name) and not os.path.isdir(name):  # noqa: PTH110, PTH112 - these never raise
        return Path(name)
    if name.lower() in recipes():
        return recipes()[name.lower()]
    raise InputError(f"{shown(name, 200)} is neither a config file nor a recipe. {suggestion(name, recipes())}")


def find_recipe(name: object) -> Path:
    path = recipes().get(str(name).strip().lower().removesuffix(".yaml"))
    if path is None:
        raise InputError(f"there is no recipe called {shown(name)}. {suggestion(str(name), recipes())}")
    return path
