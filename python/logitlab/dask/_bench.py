"""A race spread over a cluster."""

import os
import socket
import tempfile
from pathlib import Path
from typing import Any

from distributed import Lock

from .._bench import Config, locate, results, run


def _run_shard(path: Path, text: bytes, shard: str) -> bytes:
    """One part's `results.json`. Paths in the config need a file system that the workers share."""
    with tempfile.TemporaryDirectory() as folder, Lock(f"logitlab-bench-{socket.gethostname()}"):
        if not path.is_file() or path.read_bytes() != text:
            path = Path(folder, path.name)
            path.write_bytes(text)
        run("bench", path, "--shard", shard, "--out", Path(folder, "out"))
        return Path(folder, "out", "results.json").read_bytes()


def bench(config: Config, client: Any, out: str | os.PathLike[str] | None = None) -> Any:
    """As `logitlab.bench`, with a shard for each worker. A machine runs one shard at a time."""
    path, folder = locate(config, out)
    workers, text = sorted(client.nthreads()), path.read_bytes()
    if not workers:
        raise ValueError("The client has no workers.")
    shards = [
        client.submit(
            _run_shard,
            path,
            text,
            f"{at}/{len(workers)}",
            workers=worker,
            allow_other_workers=True,
            pure=False,
        )
        for at, worker in enumerate(workers, 1)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"results-{at}-of-{len(shards)}.json" for at in range(1, len(shards) + 1)]
    for file, shard in zip(files, shards, strict=True):
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_bytes(shard.result())
        draft.replace(file)
    run("report", *files, "--out", folder)
    return results(folder)
