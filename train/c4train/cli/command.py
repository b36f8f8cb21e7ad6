"""What every command has in common: `--import`, the forms of a report, and help that ends with an example."""

import functools
import inspect
import re
from collections.abc import Callable
from itertools import groupby
from typing import Annotated, Any

from typer import Option, Typer
from typer.core import TyperCommand, TyperGroup

from c4train.cli.display import prints_aside

_Imports = Annotated[
    list[str] | None,
    Option(
        "--import",
        metavar="MODULE",
        help="First import a module that registers your own players, learners or networks. May be repeated.",
    ),
]
_FORMS = {"json": "JSON", "csv": "CSV", "markdown": "the tables in Markdown", "latex": "the tables in LaTeX"}


class _PlainHelp(TyperCommand):
    """Help in the usual form of Unix commands, with none of Typer's marks for types."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [param for param in self.params if param.param_type_name == "argument"]
        return ["[OPTIONS]", *(f"{param.metavar}" if param.required else f"[{param.metavar}]" for param in arguments)]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        for kind, title in (("argument", "Arguments"), ("option", "Options")):
            params = [param for param in self.get_params(ctx) if param.param_type_name == kind]
            rows = [
                (param.metavar if kind == "argument" else record[0], _plain(record[1]))
                for param in params
                if (record := param.get_help_record(ctx))
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows, 24)
        formatter.write(f"\nExample:\n  {self.epilog}\n")


def _plain(text: str) -> str:
    """Without the second pair of brackets that Typer puts round a default given in words."""
    return re.sub(r"\[default: \((.*)\)\]$", r"[default: \1]", text)


class GroupedHelp(TyperGroup):
    """`c4 --help`: the commands under their headings, in the order in which they were added."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        self.format_usage(ctx, formatter)
        self.format_help_text(ctx, formatter)
        commands = [command for command in self.commands.values() if isinstance(command, _PlainHelp)]
        for heading, group in groupby(commands, key=lambda command: command.rich_help_panel):
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{one.name:10}", inspect.cleandoc(one.help or "").split("\n")[0]) for one in group]
                )
        with formatter.section("Options"):
            formatter.write_dl([record for param in self.get_params(ctx) if (record := param.get_help_record(ctx))])
        formatter.write(f"\nExample:\n  {self.epilog}\n")


def add_command(app: Typer, command: Callable[..., None], panel: str, example: str) -> None:
    """It gets `--import`, and in place of an argument `form`, a flag for each form of a report."""
    own = inspect.signature(command)
    forms = _FORMS if "form" in own.parameters else {}

    @functools.wraps(command)
    def with_imports(imports: list[str] | None, **arguments: Any) -> None:
        from c4env.registry import import_modules

        with prints_aside():
            import_modules(imports or ())
        asked = [name for name in forms if arguments.pop(name)]
        command(**arguments, **({"form": [*asked, "text"][0]} if forms else {}))

    added: dict[str, Any] = {
        name: Annotated[bool, Option(f"--{name}", help=f"Print {what}.")] for name, what in forms.items()
    }
    added["imports"] = _Imports
    options = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=False if name in forms else None, annotation=kind
        )
        for name, kind in added.items()
    ]
    kept = [parameter for parameter in own.parameters.values() if parameter.name != "form"]
    vars(with_imports)["__signature__"] = own.replace(parameters=[*kept, *options])
    with_imports.__annotations__ = command.__annotations__ | added
    app.command(cls=_PlainHelp, rich_help_panel=panel, epilog=example)(with_imports)
