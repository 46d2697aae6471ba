"""Write the secrets of docker-compose.yaml to ./.env. Runs as a script, with nothing installed."""

import base64
import os
import secrets
import sys


def main() -> None:
    values = {
        "POSTGRES_PASSWORD": secrets.token_hex(24),
        "AIRFLOW_ADMIN_PASSWORD": secrets.token_hex(12),
        "AIRFLOW_JWT_SECRET": secrets.token_hex(64),
        "AIRFLOW_SECRET_KEY": secrets.token_hex(32),
        "AIRFLOW_FERNET_KEY": base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),
    }
    try:
        with open(".env", "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.writelines(f"{name}={value}\n" for name, value in values.items())
    except FileExistsError:
        sys.exit(".env exists and is kept, since the database may hold its password. Delete it to make a new one.")
    print("Wrote .env. Log in to Airflow as admin, with its AIRFLOW_ADMIN_PASSWORD.")


if __name__ == "__main__":
    main()
