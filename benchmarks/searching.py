"""Errors against time a move, for both searches of the n-tuple agents."""

from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from c4env import make_player
from c4train import grade
from c4train.plots.drawing import STYLE
from thinking import milliseconds_a_move

RUN = Path("runs/ntuple")
PLOT = Path("runs/search.png")
SEARCHES = {"depth": (1, 3, 5, 7, 9, 11), "effort": (100, 300, 1000, 3000, 10_000, 30_000)}
YARDSTICK = "champion:depth=9"


def errors_against_time(_):
    """On the built-in test positions. It needs the run of `c4 train ntuple`, and also draws `PLOT`."""
    if not RUN.is_dir():
        yield (f"Skipped: there is no {RUN}. `c4 train ntuple` makes it.",)
        return
    agents = {"ntuple": str(RUN), "champion": "champion"}
    curves = {
        (name, option): [f"{agent}:{option}={size}" for size in sizes]
        for name, agent in agents.items()
        for option, sizes in SEARCHES.items()
    }
    players = {spec: make_player(spec) for specs in curves.values() for spec in specs}
    times = {spec: np.mean(each) for spec, each in milliseconds_a_move(players).items()}
    errors = {spec: 100 * grade(player).overall.error_rate for spec, player in players.items()}
    yield "Player", "Errors, %", "Mean, ms", f"As a multiple of `{YARDSTICK}`'s"
    for spec in players:
        yield f"`{spec}`", f"{errors[spec]:.2f}", f"{times[spec]:.3g}", f"{times[spec] / times[YARDSTICK]:.2f}"
    draw({curve: [(times[spec], errors[spec]) for spec in specs] for curve, specs in curves.items()})


def draw(curves):
    """`curves` has the points (milliseconds, errors in percent) for each agent and search."""
    with rc_context(STYLE):
        figure = Figure(figsize=(7.5, 4.8), layout="constrained")
        axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Milliseconds a move", ylabel="Errors")
        for (agent, option), points in curves.items():
            colour = "#0072b2" if agent == "ntuple" else "#d55e00"
            line, offset = ("o-", (-3, -12)) if option == "effort" else ("s--", (3, 6))
            axes.plot(*zip(*points, strict=True), line, color=colour, ms=4, label=f"{agent}:{option}=N")
            for size, point in zip(SEARCHES[option], points, strict=True):
                align = "right" if option == "effort" else "left"
                axes.annotate(size, point, offset, textcoords="offset points", color=colour, size=8, ha=align)
        axes.set_yticks([0.2, 0.3, 0.5, 1, 2, 3])
        axes.yaxis.set(major_formatter=FormatStrFormatter("%g%%"), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.legend(frameon=False)
        figure.savefig(PLOT, dpi=110)
