"""The name of a node or an attribute."""

from dataclasses import dataclass, field

LONGEST = 40  # characters of a name, unless the user gave it
SHOWN = 5  # candidates of each


@dataclass(frozen=True)
class Candidate:
    """A word or a term that was weighed for a name."""

    text: str
    source: str
    share: float  # of the group's pictures that it describes
    score: float  # in 0..1; high where it describes the group's pictures and few others

    @classmethod
    def of(cls, text: str, source: str, share: float, score: float) -> "Candidate":
        return cls(text, source, round(float(share), 2), round(float(score), 2))


@dataclass(frozen=True)
class Name:
    text: str
    source: str  # "user" (renamed), "words" (from the user's tags or captions) or "machine" (from the network)
    guess: bool = False  # it may not be true of most of the pictures
    candidates: list[Candidate] = field(default_factory=list, compare=False, repr=False)
