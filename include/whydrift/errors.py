"""The one error that users see."""

import re

_URL_PASSWORD = re.compile(r"(://?[^/\s:]*:)\S*@")  # a URL that was taken for a path has lost a slash
_SECRET_PARAMETER = re.compile(
    r"\b(\w*(?:password|passwd|pwd|secret|token|signature|sig|_key|apikey)=)[^&;\s'\"]+", re.I
)


def redact(text: str) -> str:
    """Hide the passwords and tokens of any URL or connection string in the text."""
    return _SECRET_PARAMETER.sub(r"\1***", _URL_PASSWORD.sub(r"\1***@", text))


class WhydriftError(Exception):
    """Something that the user can put right. The message names the cause and the fix, and holds no secret."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class SettingsError(WhydriftError):
    """A mistake in the monitor file that only its use shows. Trying again would not help."""
