"""Airflow's simple logins, with a right that depends on the DAG, as real auth managers have."""

from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class OneDagEach(SimpleAuthManager):
    """The user `only_x` may read the DAG of the model `x`, and no other."""

    def is_authorized_dag(self, *, user, details=None, **rest):
        if user.username.startswith("only_") and details and details.id:
            return details.id == f"whydrift_{user.username.removeprefix('only_')}"
        return super().is_authorized_dag(user=user, details=details, **rest)
