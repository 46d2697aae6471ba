"""Keep a small warehouse of this release's format, which every later release must open and continue.

Run `python -m tests.warehouse.keep_format` when releasing a new migration. Never remake a released format.
"""

import lzma
from pathlib import Path

import whydrift
from tests.small_model import BROKEN_DAY, ROWS_A_DAY, scored_log, write_monitor
from whydrift.warehouse.schema import latest_revision

FORMATS = Path(__file__).with_name("formats")

if __name__ == "__main__":
    FORMATS.mkdir(exist_ok=True)
    folder, log = FORMATS / latest_revision(), scored_log(days=22).round({"income": 2, "hours": 2, "score": 3})
    monitor, database = write_monitor(folder, log=log, segments=["plan"]), folder / "warehouse.db"
    whydrift.backfill(monitor, "2024-01-15", "2024-01-19", warehouse=f"sqlite:///{database}")
    whydrift.run(monitor, BROKEN_DAY, warehouse=f"sqlite:///{database}")
    database.with_suffix(".db.xz").write_bytes(lzma.compress(database.read_bytes()))
    database.unlink()
    # Without the reference's days in the log, a later release passes only by reading the stored reference.
    write_monitor(folder, log=log.tail(-14 * ROWS_A_DAY), segments=["plan"])
