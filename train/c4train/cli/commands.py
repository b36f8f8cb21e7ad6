"""Every command, with its options. Most are one call of the library function whose keywords those are."""

from dataclasses import replace
from pathlib import Path

from c4train.cli.options import (
    BOARD,
    FAULTS,
    GUIDE,
    JSON,
    LEARN,
    MATCHES,
    MEMORY,
    MOVES,
    PLAYER,
    PLAYERS,
    POSITIONS,
    REPORT,
    SAMPLE,
    SAVE_GAMES,
    SEED,
    SET,
    VS,
    Command,
    Option,
)  # fmt: skip

_CONFIG = Option(
    "config",
    "CONFIG",
    "A YAML file, or a recipe: sequence, sequence-pure, sequence-7x7, ntuple-quick, ntuple, ntuple-7x7, ntuple-8x8, "
    "neural, neural-ppo, neural-gpu, dqn, dqn-textbook or alphazero.",
)
_RUNS = Option("runs", "RUN", "Run or sweep folders, finished or live.", count="+")
_LABEL = Option("--label", "TEXT", "A name to show. Give one for each run or setting.", to="labels", count="*")
_SEAT = Option("--seat", "first|second", "The player's (default both).")
_IN_ALL = Option("--time-limit", "SECONDS", "In all. Then it says that it is not finished.", float)

_TRAIN = [
    Command(
        "train", "Train", "Train an agent.", "c4 train ntuple --set stop.minutes=2 --out runs/mine", "training.train",
        [
            replace(_CONFIG, count="?"),
            Option("--out", "DIR", "The run folder (default runs/NAME).", Path),
            SET,
            Option("--resume", "RUN", "Continue this run. `--set games=N` or `stop.minutes=M` extends it.", Path),
            JSON,
        ],
        "Ctrl-C saves it, and --resume goes on as if it had never stopped.",
    ),
    Command(
        "sweep", "Train", "Train a grid of settings on several seeds, or tune them.",
        "c4 sweep sequence --vary learner.decay=0.4,0.7 --set games=300_000", "training.sweep",
        [
            _CONFIG,
            Option("--seeds", "N", "For each setting, counted up from the config's (default 3).", int),
            Option("--vary", "KEY=A,B,C", "Values, a YAML list, or for tuning 1..8 or 1e-4..1:log.", count="*"),
            Option("--trials", "N", "Tune: try N settings, and train the best again on fresh seeds.", int),
            Option("--by", "WHAT", "What tuning goes by: openings, score or error_rate (default its own score)."),
            Option("--out", "DIR", "The sweep's folder (default runs/NAME-sweep).", Path),
            SET,
            Option("--scheduler", "ADDRESS", "Train on the workers of this Dask scheduler."),
            Option("--workers", "N", "Runs at once on this machine.", int),
            Option("--threads", "N", "Threads for each run.", int),
            *REPORT,
        ],
        "Repeat the command to continue.",
    ),
    Command(
        "runs", "Results", "List runs with their latest results, and stored claims.", "c4 runs runs/mine",
        "list_runs",
        [Option("folders", "FOLDER", "Runs, folders of runs, or checkpoints (default runs).", count="*"), *REPORT],
        "For a single run, it lists the checkpoints too.",
    ),
    Command(
        "metrics", "Results", "Print every number that runs have logged, as CSV.",
        "c4 metrics runs/mine runs/other --out metrics.csv", "actions.metrics",
        [_RUNS, Option("--out", "FILE", "Write the CSV to this file.", Path), JSON],
    ),
    Command(
        "plot", "Results", "Plot learning curves.",
        "c4 plot runs/mine runs/other --metric error_rate value_loss --log-y", "actions.plot",
        [
            _RUNS,
            Option("--out", "FILE", "A .png, .svg or .pdf (default RUN/curves.png).", Path),
            Option("--x", "AXIS", "games (default), time, or a setting that a sweep has varied."),
            Option("--metric", "NAME", "wins (default), score, or names from `c4 metrics`.", count="*"),
            Option("--log-x", None, "Make the horizontal axis logarithmic."),
            Option("--log-y", None, "Make the vertical axis logarithmic."),
            _LABEL,
            Option("--title", "TEXT", "A title above the figure."),
            Option("--smooth", "W", "From 0 to 0.999, as in TensorBoard. Try 0.8.", float),
            JSON,
        ],
    ),
]  # fmt: skip
_JUDGE = [
    Command(
        "eval", "Judge", "Play a player against others, by default the bots.",
        "c4 eval runs/mine --vs alphabeta:depth=4 --games 400", "evaluate",
        [
            PLAYER, VS, *MATCHES,
            Option("--empty-board", None, "Play from the empty board too (the default).", group="matches"),
            Option("--no-empty-board", None, "Don't.", to="empty_board", value=False, group="matches"),
            SAVE_GAMES, *PLAYERS, *FAULTS, *REPORT,
        ],
    ),
    Command(
        "grade", "Judge", "Measure how often a player's move throws away a win or a draw.",
        "c4 grade runs/mine:depth=5", "grade",
        [
            PLAYER,
            Option("files", "FILE", "Positions (default the built-in test positions). - is standard input.", count="*"),
            Option("--mistakes", None, "List every mistake. With --csv, those are the rows."),
            SAMPLE, *POSITIONS, *PLAYERS, *FAULTS, *REPORT,
        ],
    ),
    Command(
        "diagnose", "Judge", "Say what a player does wrong, and whether a run is still improving.",
        "c4 diagnose runs/mine --out report.html", "diagnose",
        [
            PLAYER,
            Option("--games", "FILE", "Recorded games. PLAYER is then a name in them, red or blue.", count="*"),
            Option("--out", "FILE", "Write the report, with its boards and plots, as one .html file.", Path),
            SAMPLE, *POSITIONS[:2], *PLAYERS, *FAULTS, *REPORT,
        ],
    ),
    Command(
        "compare", "Judge", "Say which player, run or setting is better, or if that is luck.",
        "c4 compare runs/mine runs/other alphabeta --with depth=5 --vs lines", "compare",
        [
            Option("players", "PLAYER", "Players, runs and sweeps.", count="+"),
            Option("--with", "OPTIONS", "A search for all, such as effort=1000.", to="search"),
            Option("--positions", "FILE", "In place of the built-in test positions.", count="*", group="positions"),
            _LABEL, VS, *MATCHES, SAMPLE, *POSITIONS, *PLAYERS, *FAULTS, *REPORT,
        ],
    ),
    Command(
        "tournament", "Judge", "Play a round robin for Elo ratings, or mark a class.",
        "c4 tournament tactical lines alphabeta runs/mine", "tournament",
        [
            Option("players", "PLAYER", "Players. A run that is named alone enters all its checkpoints.", count="*"),
            Option("--checkpoints", None, "Enter all the checkpoints of every run."),
            Option("--submissions", "FOLDER|ARCHIVE", "Enter what each student has handed in.", Path),
            Option("--adapter", "FILE.py", "A Kaggle submission that calls an entrant by `import student`.", Path),
            Option("--out", "FOLDER", "Keep the games, the marks and feedback here, and go on from them.", Path),
            Option("--seconds", "S", "Each entrant's time a move (default 2).", float),
            Option("--overage", "S", "Its extra time a game (default 60).", float),
            replace(MEMORY, help="The most that each program may take (default 1200)."),
            Option("--no-sandbox", None, "Let programs use your files and the network.", to="sandbox", value=False),
            replace(VS, help="Entrants meet only these players. May be repeated."),
            *MATCHES, SAVE_GAMES, SAMPLE, *PLAYERS, *FAULTS, *REPORT,
        ],
    ),
    Command(
        "review", "Judge", "Mark the moves of games that threw away a win or a draw.", "c4 review 4455261",
        "review",
        [
            MOVES,
            Option("--file", "F", "Games, or a folder of such files. - is standard input. May be repeated.", count="*"),
            *POSITIONS, BOARD, *REPORT,
        ],
    ),
    Command(
        "move", "Judge", "Show a player's scores in a position, beside the solver's.", "c4 move master 4453",
        "solving.move", [PLAYER, MOVES, *PLAYERS, JSON],
    ),
    Command(
        "exploit", "Prove", "Find the shortest games in which a player goes wrong.",
        "c4 exploit champion:depth=1 --seat first", "actions.exploit",
        [
            PLAYER, _SEAT,
            Option("--plies", "N", "How far into the game to look (default 12, or on to a mistake).", int),
            _IN_ALL, GUIDE, *PLAYERS, *REPORT,
        ],
    ),
    Command(
        "prove", "Prove", "Prove that a player holds against every defence, or refute it.",
        "c4 prove runs/ntuple-quick --repair perfect.npz", "actions.prove",
        [
            PLAYER,
            Option("--from", "MOVES", "The player is to move after these (default the empty board).", to="start"),
            Option("--goal", "win|draw", "The least that it must get (default the best that the board allows)."),
            Option("--repair", "FILE", "Save the agent here with the exceptions that it needs, and prove that.", Path),
            _IN_ALL, MEMORY, BOARD, *REPORT,
        ],
        "The exit status is 0 if it is proven, and 1 if it is not.",
    ),
]  # fmt: skip
_OTHERS = [
    Command(
        "solve", "Solve", "Solve a position, or a file of them, exactly.", "c4 solve 4453", "solving.solve",
        [
            MOVES,
            Option("--file", "F", "Solve every position in it. - is standard input. May be repeated.", count="*"),
            Option("--book", "FILE|auto|none", "`auto` (default) is the best book that is installed."),
            MEMORY, *POSITIONS, BOARD, JSON,
        ],
    ),
    Command(
        "book", "Solve", "Compute and store a book of solved positions.", "c4 book --board 5x4", "solving.book",
        [
            Option("--ply", "N", "Solve every position of up to N discs (default the whole board).", int),
            Option("--out", "FILE", "The book's file (default where the solver looks).", Path),
            MEMORY, GUIDE, BOARD, JSON,
        ],
        "Repeat the command to continue or deepen it.",
    ),
    Command(
        "play", "Play", "Play a game in the terminal.", "c4 play master --seat second", "actions.play",
        [
            Option("player", "PLAYER", "Your opponent (default alphabeta), or what --learn starts from.", count="?"),
            replace(_SEAT, help="Yours (default first). The first player is Red."), LEARN, *PLAYERS,
        ],
    ),
    Command(
        "web", "Play", "Play, watch and review games in the browser.", "c4 web runs/mine --port 8000", "actions.web",
        [
            Option("players", "PLAYER", "Offered beside the built-in players.", count="*"),
            Option("--port", "N", "On 127.0.0.1 (default 8000). 0 takes any free port.", int),
            LEARN, replace(BOARD, help="One more board to offer, such as 5x4c3."),
        ],
    ),
    Command(
        "export", "Take away", "Write an agent as one file that works without c4env.",
        "c4 export runs/mine --out submission.py", "export",
        [
            PLAYER,
            Option("--out", "FILE", "A .html to play against, a .py for Kaggle, or a network's .onnx or .safetensors."),
            Option("--proven-from", "MOVES", "A start from which it is to play as proven. May be repeated.", count="*"),
            BOARD, *REPORT,
        ],
    ),
    Command(
        "positions", "Take away", "Make a seeded set of solved positions, to train on.",
        "c4 positions --phase end --count 100 --out end.npz", "solving.positions",
        [
            Option("--count", "N", "Of each phase and difficulty, or of each skill (default 1000).", int),
            Option("--phase", "opening|middle|end", "May be repeated (default all).", to="phases", count="*"),
            Option("--player", "PLAYER", "Draw them from its games against itself, and not from random ones."),
            Option("--opening-plies", "K", "Random plies before the player takes over (default 4).", int),
            Option("--min-plies", "N", "The fewest discs (default 0, or past 60 cells all but 36).", int),
            Option("--exclude-graded", None, "Leave out the built-in test positions (the default)."),
            Option("--include-graded", None, "Don't. Seed 0 then gives just those.", to="exclude_graded", value=False),
            Option("--out", "FILE", "Write a .txt, .csv or .npz file, or a .jsonl of puzzles with prompts.", Path),
            Option("--skill", "NAME", "Of puzzles. May be repeated (default all).", to="skills", count="*"),
            Option("--style", "STYLE", "Of their prompts: grid (default), moves, columns, or a template's file."),
            GUIDE, BOARD, SEED, JSON,
        ],
        "Past 7x6, early phases can take very long.",
    ),
]  # fmt: skip
COMMANDS = {command.name: command for command in (*_TRAIN, *_JUDGE, *_OTHERS)}
