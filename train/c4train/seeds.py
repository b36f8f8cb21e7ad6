"""The range of a seed, wherever a user gives one."""

from c4env.errors import whole_number

MAX_SEED = 2**63 - 1


def check_seed(seed: int) -> int:
    return whole_number("seed", seed, 0, MAX_SEED)
