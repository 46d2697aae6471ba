import json
import shutil
import subprocess

import pytest

from tests.live.compose import CHECKOUT, FILE, make_secrets


def config(folder):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    shutil.copy(FILE, folder)
    command = [shutil.which("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def test_the_file_is_valid_with_ports_on_loopback_and_health_checks(tmp_path):
    make_secrets(tmp_path)
    result = config(tmp_path)
    assert result.returncode == 0, result.stderr
    services = json.loads(result.stdout)["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["init"]


def test_there_is_no_default_password(tmp_path):
    result = config(tmp_path)
    assert result.returncode != 0
    assert "run make .env" in result.stderr


def test_secrets_are_private_and_unique_and_never_overwritten(tmp_path):
    (other := tmp_path / "other").mkdir()
    secrets = make_secrets(tmp_path)
    assert not set(secrets.values()) & set(make_secrets(other).values())
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    with pytest.raises(subprocess.CalledProcessError):
        make_secrets(tmp_path)
    assert secrets["POSTGRES_PASSWORD"] in (tmp_path / ".env").read_text()


def test_the_image_is_that_of_the_pinned_airflow():
    version = (CHECKOUT / "requirements.txt").read_text().partition("\napache-airflow==")[2].split()[0]
    assert f"FROM apache/airflow:slim-{version}-" in (CHECKOUT / "Dockerfile").read_text()
