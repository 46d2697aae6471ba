"""What all sections of a monitor file have in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt key must be an error, and a column or a class may be named with digits alone.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
