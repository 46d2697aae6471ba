"""Other monitoring tools, each in an environment of its own: their requirements conflict with ours and each other's."""

import subprocess
import sys
import venv
from pathlib import Path

WORKSPACE = Path(__file__).resolve().parents[1] / ".benchmarks"
REQUIREMENTS = {
    "nannyml": "nannyml==0.13.1 statsmodels pandas<3",
    "deepchecks": "deepchecks==0.19.1 setuptools<81 scikit-learn<1.8 numpy<2 pandas<3 pyarrow<22",
    "evidently": "evidently==0.7.23 pandas<3.1",
}
QUIET = {"NML_DISABLE_USAGE_LOGGING": "1", "DISABLE_LATEST_VERSION_CHECK": "True", "DO_NOT_TRACK": "1"}


def peer_python(name: str) -> Path:
    """The Python that has this peer, installed on first use. Run it with `QUIET`, which switches telemetry off."""
    folder, wanted = WORKSPACE / name, REQUIREMENTS[name]
    python, installed = folder / "bin" / "python", folder / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {name} in {folder}", file=sys.stderr)
        venv.create(folder, symlinks=True)
        install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", python]
        subprocess.run([*install, *wanted.split()], check=True)
        installed.write_text(wanted)
    return python
