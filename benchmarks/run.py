"""Prints the tables of docs/benchmarks.md. Run nothing else on the machine meanwhile."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import environments
import exported_page
import gpu
import in_and_out
import learning
import marking
import playouts
import proving
import scaling
import searching
import seven
import solving
import starting
import sweeping
import thinking

BENCHMARKS = {
    "starting": starting.first_and_later,
    "environments": environments.beside_peers,
    "observations": environments.observation_limit,
    "boards": environments.on_larger_boards,
    "bots": environments.against_bots,
    "large-batches": scaling.large_batches,
    "threads": scaling.on_more_threads,
    "pools": scaling.pools,
    "growth": environments.at_ten_times,
    "moves": thinking.a_move,
    "mcts": playouts.beside_open_spiel,
    "search": searching.errors_against_time,
    "proofs": proving.on_7x6,
    "proofs-7x7": proving.on_7x7,
    "neural": learning.in_half_the_time,
    "gpu": gpu.recipe,
    "uci": in_and_out.uci_file,
    "million": in_and_out.a_million,
    "large-files": in_and_out.large_files,
    "submission": in_and_out.submission,
    "page": exported_page.master,
    "class": marking.a_class,
    "large-class": marking.a_large_class,
    "sweep": sweeping.on_two_workers,
    "short-runs": sweeping.short_runs,
    "sweep-memory": sweeping.client_memory,
    "tuning": sweeping.search_beside_grid,
    "solver": solving.beside_bitbully,
    "all-scores": solving.all_scores,
    "empty-7x7": seven.empty_board,
    "openings-7x7": seven.past_the_book,
    "book-7x7": seven.book_sample,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--peers", default=sys.executable, help="the Python that has benchmarks/peers.txt installed")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    command = [arguments.peers, str(Path(__file__).with_name("peers.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peers:

        def peer(*request):
            print(json.dumps(request), file=peers.stdin, flush=True)
            return json.loads(peers.stdout.readline() or sys.exit("The peers' process has failed."))

        for name in arguments.names or BENCHMARKS:
            print(f"\n## {name}\n")
            for number, row in enumerate(BENCHMARKS[name](peer)):
                print("| " + " | ".join(map(str, row)) + " |", flush=True)
                if number == 0:
                    print("|---" * len(row) + "|")


if __name__ == "__main__":
    main()
