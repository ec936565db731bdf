"""The files that lie beside a database."""

from pathlib import Path


def side_files(path: Path) -> tuple[Path, Path]:
    """Return the write-ahead log of a database, and that log's index."""
    return path.with_name(f"{path.name}-wal"), path.with_name(f"{path.name}-shm")


def litestream_folder(path: Path) -> Path:
    """Return where Litestream keeps recent changes to a database that it replicates."""
    return path.with_name(f".{path.name}-litestream")
