"""This process's place among those that torchrun or `accelerate launch` started."""

import os


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "MASTER_PORT" in os.environ else 1


def rank() -> int:
    return _own("RANK", 0)


def local_rank() -> int:
    return _own("LOCAL_RANK", 0)


def share_of(cores: int) -> int:
    """What falls to each of this machine's processes."""
    return max(1, cores // _own("LOCAL_WORLD_SIZE", 1))


def _own(name: str, alone: int) -> int:
    return int(os.environ.get(name, alone)) if count() > 1 else alone
