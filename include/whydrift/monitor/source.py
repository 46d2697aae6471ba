"""Where rows come from."""

import codecs
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from whydrift.errors import SettingsError, redact
from whydrift.monitor.section import Section, as_list

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Source(Section):
    path: str | None = Field(None, max_length=4096)
    url: str | None = Field(None, max_length=4096, repr=False)
    connection: str | None = None
    spark_table: str | None = None
    iceberg_table: str | None = None
    table: str | None = None
    query: str | None = None
    format: Literal["parquet", "csv", "jsonl"] | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    escape: Literal['"', "\\"] | None = None
    decimal: Literal[".", ","] | None = None
    skip_rows: int | None = Field(None, ge=0, le=1000)
    nulls: Annotated[tuple[str, ...], BeforeValidator(as_list)] | None = None

    # Kept out of the fields, so that moving a monitor and its data changes no setting.
    _folder: Path = PrivateAttr(default_factory=Path)
    _file: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("separator", mode="before")
    @classmethod
    def _one_character(cls, given: Any) -> Any:
        separator = "\t" if given in ("tab", "\\t") else given
        if separator is not None and not re.fullmatch(r"[\t !#-~]", str(separator)):
            raise ValueError("write one character in quotes, such as ';', or the word tab")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding; write one such as utf-8, utf-16 or cp1252") from None
        return codecs.lookup(name).name

    @model_validator(mode="after")
    def _one_place(self, info: ValidationInfo) -> Self:
        if sum(map(bool, (self.path, self.url, self.connection, self.spark_table, self.iceberg_table))) != 1:
            raise ValueError("give exactly one of path, url, connection, spark_table and iceberg_table")
        if self.iceberg_table and self.iceberg_table.count(".") < 2:
            raise ValueError("write an iceberg_table as catalog.namespace.table")
        database = self.url or self.connection
        if not database and (self.table or self.query):
            raise ValueError("table and query go with url or connection; remove them, or name a database")
        if database and bool(self.table) == bool(self.query):
            raise ValueError("a database needs exactly one of table and query")
        if re.search(r"://[^/@]*\s.*@", self.url or self.path or ""):
            raise ValueError("a user name or password in a URL cannot hold a space; write %20")
        if info.context and "folder" in info.context:
            self._folder, self._file = info.context["folder"], info.context.get("file")
        return self

    @property
    def folder(self) -> Path:
        """Where relative paths start: the monitor file's folder, or else the working directory."""
        return self._folder

    @property
    def file(self) -> Path | None:
        """The monitor file that names it, if any."""
        return self._file

    def __str__(self) -> str:
        """The source as the monitor file has it, with no variable expanded and no secret."""
        if self.path:
            return redact(self.path)
        if self.spark_table:
            return f"Spark table {self.spark_table}"
        if self.iceberg_table:
            return f"Iceberg table {self.iceberg_table}"
        what = f"table {self.table}" if self.table else "the query"
        return f"{what} at {redact(self.url) if self.url else f'connection {self.connection}'}"

    def cause(self, error: object) -> str:
        """The gist of a library's error, without the variables' values or any part of the password."""
        text, given = str(error).strip().partition("\n")[0], self.url or self.path or ""
        values = [os.environ.get(name, "") for name in _VARIABLE.findall(given)]
        # A password with @ in it is cut in two by the URL's parser, and the second half is quoted as the host.
        password = re.search(r"://[^/:]*:(.*)@", _VARIABLE.sub(lambda match: os.environ.get(match[1], ""), given))
        parts = [password[1], unquote(password[1]), *password[1].split("@")] if password else []
        for secret in filter(None, values + parts):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text[:300].rstrip(". ")


def expand(text: str) -> str:
    """Fill in each ${NAME} from the environment. The result may hold a secret: never store or show it."""

    def value(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1])):
            raise SettingsError(f"The monitor file uses ${{{match[1]}}}, which is not set. Export {match[1]}.")
        return found

    return _VARIABLE.sub(value, text)
