"""The base of every config section, and messages that name the key at fault."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from c4env.errors import InputError, shown, suggestion

MAX_GAMES = 10**12


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise InputError(f"expected a number, not {str(value).lower()}.")
    if isinstance(value, str) and re.fullmatch(r"[\d.]+e\+?\d{1,2}", value.strip(), re.IGNORECASE):
        return float(value)
    return value


def lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, BeforeValidator(_number)]
Share = Annotated[Real, Field(ge=0, le=1)]
GameCount = Annotated[Whole, Field(ge=1, le=MAX_GAMES)]
SearchOptions = dict[str, int | float | str]  # a spec's options, such as {"depth": 3}
S = TypeVar("S", bound="Settings")


class Settings(BaseModel):
    """Frozen, with keys in any letter case, and no unknown or repeated ones."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    resolved_keys: ClassVar[tuple[str, ...]] = ()  # valid in a file, but used up before validation

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        return cls.by_plain_keys(given) if isinstance(given, Mapping) else given

    @classmethod
    def by_plain_keys(cls, given: Mapping[Any, Any], also: Sequence[str] = ()) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in given.items():
            name = plain_key(key)
            if name in values:
                raise InputError(f"the key '{name}' is given twice. Keep one.")
            if name not in (*cls.model_fields, *also):
                valid = {*cls.model_fields, *cls.resolved_keys, *also}
                advice = cls._home_of(name) or (suggestion(name, valid) if valid else "There are none.")
                raise InputError(f"unknown key {shown(key)}. {advice}")
            values[name] = value
        return values

    @classmethod
    def _home_of(cls, key: str) -> str | None:
        """Where a key belongs that has lost its indentation."""
        homes = [name for name, each in cls.model_fields.items() if key in getattr(each.annotation, "model_fields", ())]
        return f"It belongs under {' or '.join(homes)}: indent it there, or write {homes[0]}.{key}." if homes else None

    @classmethod
    def read(cls: type[S], values: object, source: str) -> S:
        """Validate `values`; an error names `source` and the key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{source}: {_first_fault(error)}") from None


def plain_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


def _first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    key = ".".join(str(part) for part in fault["loc"])
    if fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        problem = "this key is required."
    elif fault["type"] == "model_type":
        problem = f"expected keys with values, not {shown(fault['input'])}."
    else:
        problem = f"{fault['msg'].replace('Input should', 'it should')}, not {shown(fault['input'])}."
    return f"{key}: {problem}" if key else problem
