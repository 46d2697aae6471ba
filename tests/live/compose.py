"""docker-compose.yaml as Compose would read it, so that its commands and settings can be run without Docker."""

import re
import subprocess
import sys
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).parents[2]
FILE = CHECKOUT / "docker-compose.yaml"


def make_secrets(folder):
    script = CHECKOUT / "include/whydrift/airflow/compose_secrets.py"
    subprocess.run([sys.executable, script], cwd=folder, check=True, capture_output=True)
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def services(variables, native):
    """`native` maps what exists only in a container to what stands for it here."""

    def value(match):
        return variables.get(match[1], match[2]) if match[1] else "$"

    text = re.sub(r"\$\$|\$\{(\w+):[-?]([^}]*)\}", value, FILE.read_text())
    text = re.sub("|".join(map(re.escape, native)), lambda match: str(native[match[0]]), text)
    return yaml.safe_load(text)["services"]
