"""The one cache of slow results: a SQLite table from a key to bytes."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import batched
from pathlib import Path

from cabwatch.errors import InputError
from cabwatch.progress import progress
from cabwatch.storage import cache_folder, walk

CACHE = "cache.sqlite"
"""In a job's work folder, so that it is removed with that."""
_CHUNK = 32


def cached_map[T](
    compute: Callable[[Sequence[T]], Iterable[bytes]],
    items: Sequence[tuple[bytes, T]],
    path: Path,
    title: str | None = None,
    chunk: int = _CHUNK,
) -> list[bytes]:
    """The result for each (key, item). Those that `path` lacks are computed a chunk at a time.

    Each chunk is saved when it is done, so a killed job resumes where it stopped.
    """
    known = read_cache(path, [key for key, _ in items])
    new = {key: item for key, item in items if key not in known}
    with progress(title, len(new)) as advance:
        for keys in batched(new, chunk, strict=False):
            results = dict(zip(keys, compute([new[key] for key in keys]), strict=True))
            _execute(path, "REPLACE INTO found VALUES (?, ?)", results.items())
            known |= results
            advance(len(results))
    return [known[key] for key, _ in items]


def cached_features(
    model: str,
    files: Sequence[Path],
    compute: Callable[[Path], bytes],
    title: str | None = None,
    threads: int = 1,
) -> list[bytes]:
    """A frozen model's result for each file, kept in the user's cache by the file's content."""
    items = [(content_key(file), file) for file in files]
    with ThreadPoolExecutor(threads) as pool:
        path = cache_folder() / "features" / f"{model}.sqlite"
        return cached_map(lambda some: pool.map(compute, some), items, path, title)


def content_key(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def folder_key(name: str | None) -> list[bytes]:
    """Changes with the files of a pretrained part, if its name is a folder's."""
    return list(map(content_key, walk(Path(name)))) if name and Path(name).is_dir() else []


def read_cache(path: Path, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    return dict(_execute(path, "SELECT * FROM found WHERE frame = ?", ([key] for key in keys)))


def remove_cached(path: Path, keys: Iterable[bytes]) -> None:
    _execute(path, "DELETE FROM found WHERE frame = ?", ([key] for key in keys))


def _execute(
    path: Path, statement: str, rows: Iterable[Sequence[bytes]]
) -> list[tuple[bytes, bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store, store:
            store.execute("CREATE TABLE IF NOT EXISTS found (frame BLOB PRIMARY KEY, answer BLOB)")
            return [found for row in rows for found in store.execute(statement, row)]
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}. It is only a cache, and may be deleted.") from error
