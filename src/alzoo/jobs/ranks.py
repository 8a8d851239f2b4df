"""This process's place among those that ``torchrun`` started. Alone, it is rank 0 of 1."""

import os


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def world_size() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))
