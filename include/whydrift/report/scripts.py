"""The scripts that a page carries."""

import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from uuid import uuid4

VEGA_LITE = "6.4"
# In the order in which they need each other.
OWN = "elements tips drawing calendar timelines charts feature features performance segments report page"


def static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def own_scripts() -> str:
    return "\n".join(static(f"{name}.js") for name in OWN.split())


@cache
def charting_library() -> str:
    """Bundling it takes longer than all the rest of a report, so it is kept in the user's cache folder."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "whydrift")  # noqa: PTH111
    kept = folder / f"vega-lite-{VEGA_LITE}-{version('vl-convert-python')}.js"
    with suppress(OSError):
        return kept.read_bytes().decode()

    import vl_convert

    library = vl_convert.javascript_bundle(vl_version=VEGA_LITE)  # type: ignore[call-arg]
    with suppress(OSError):  # a container's home may be read-only, which costs only time
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (draft := folder / uuid4().hex).write_bytes(library.encode())
        draft.replace(kept)
    return library
