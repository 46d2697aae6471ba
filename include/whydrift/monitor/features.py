"""The kinds of feature, and the columns through which each is analysed."""

from whydrift.monitor.section import Names, Section

# An embedding or a text is analysed as a category under its own name, its cluster or topic, and as these numbers.
ASPECTS = {"embedding": ("norm", "novelty"), "text": ("length", "novelty")}
ZERO_VECTOR, OTHER_DIMENSION, NOT_NUMBERS = "all zeros", "of another dimension", "not all numbers"  # beside clusters


def aspect_name(feature: str, aspect: str) -> str:
    """It reads as a column's name does in a sentence or a rule."""
    return f"{feature}'s {aspect}"


class Features(Section):
    numeric: Names = ()
    categorical: Names = ()
    embedding: Names = ()
    text: Names = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.numeric + self.categorical + self.embedding + self.text

    @property
    def aspects(self) -> dict[str, str]:
        """The feature that each derived column comes from."""
        return {
            aspect_name(name, aspect): name
            for kind, aspects in ASPECTS.items()
            for name in getattr(self, kind)
            for aspect in aspects
        }
