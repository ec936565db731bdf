"""All SQL: migrations, the one writer, readers, the log and the indexes."""

import sys
from importlib import import_module
from importlib.util import find_spec

# pysqlite3 has no wheel for Linux arm64, where the system's SQLite is mostly too old. Its fork sqlean has one, and
# sqlite-utils looks for a driver by the first name only.
if not find_spec("pysqlite3") and find_spec("sqlean"):
    sys.modules |= {f"pysqlite3{part}": import_module(f"sqlean{part}") for part in ("", ".dbapi2")}
