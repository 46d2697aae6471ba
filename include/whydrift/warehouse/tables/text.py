"""Text that every database takes, whatever the user's data holds. SQLite and PostgreSQL then store the same."""

from hashlib import sha256

from sqlalchemy import Dialect, Text, TypeDecorator

KEY_BYTES = 1000  # PostgreSQL indexes no row above 2,704 bytes


class AnyText(TypeDecorator[str]):
    """PostgreSQL refuses the NUL character, so its symbol stands for it."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\N{SYMBOL FOR NULL}").encode(errors="backslashreplace").decode()


class KeyText(AnyText):
    """A long key is cut, and ends in a digest that keeps it apart from others that start alike."""

    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        text = super().process_bind_param(value, dialect)
        if text is None or len(encoded := text.encode()) <= KEY_BYTES:
            return text
        return f"{encoded[: KEY_BYTES - 20].decode(errors='ignore')}…{sha256(encoded).hexdigest()[:16]}"
