"""What a model found in a frame, kept by the frame's content and the model."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from cabwatch.errors import InputError
from cabwatch.progress import progress
from cabwatch.storage import cache_folder, whole

_CHUNK = 32


def kept_array(path: Path, find: Callable[[], ArrayLike]) -> np.ndarray:
    """What `find` gives, from `path` if an earlier run of the same job got this far."""
    if not path.exists():
        with whole(path) as draft:
            np.save(draft, find())
    return np.asarray(np.load(path))


def remembered(
    model: str,
    files: Sequence[Path],
    find: Callable[[Path], bytes],
    title: str | None = None,
    threads: int = 1,
) -> list[bytes]:
    """`find` of each file, asked only where it is not known yet. A killed run keeps its answers."""
    keys = [hashlib.sha256(file.read_bytes()).digest() for file in files]
    path = cache_folder() / "features" / f"{model}.sqlite"
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS found (frame BLOB PRIMARY KEY, answer BLOB)")
            query = "SELECT frame, answer FROM found WHERE frame = ?"
            known = dict(row for key in keys for row in store.execute(query, [key]))
            new = list({k: f for k, f in zip(keys, files, strict=True) if k not in known}.items())
            shown = progress(title, len(new)) if title else nullcontext(lambda _: None)
            with ThreadPoolExecutor(threads) as pool, shown as advance:
                for start in range(0, len(new), _CHUNK):
                    chunk = dict(new[start : start + _CHUNK])
                    found = dict(zip(chunk, pool.map(find, chunk.values()), strict=True))
                    with store:
                        store.executemany("REPLACE INTO found VALUES (?, ?)", found.items())
                    known |= found
                    advance(len(found))
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. It is only a cache, and may be deleted.") from error
    return [known[key] for key in keys]
