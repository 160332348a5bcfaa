"""What the scripts of `cargo xtask breadth` share."""

import math
import subprocess
import time
from collections.abc import Callable


def seconds(action: Callable[[], object], n_tries: int = 1, budget: float = 0.25) -> float:
    """The least time of `n_tries` calls, or of as many more as fit into `budget` seconds."""
    start, least = time.perf_counter(), math.inf
    while n_tries > 0 or time.perf_counter() - start < budget:
        clock = time.perf_counter()
        action()
        least, n_tries = min(least, time.perf_counter() - clock), n_tries - 1
    return least


def run(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True)


def output(*words: object) -> str:
    return run(*words).stdout
