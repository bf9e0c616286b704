"""What the passenger's last message leaves open. Nothing that a model does can widen it."""

from dataclasses import dataclass, replace

from . import cues
from .consent import Answer, plain


@dataclass(frozen=True)
class Hearing:
    """An offer is named by any key that stays the same when it is priced again."""

    earlier: str | None = None
    """The offer that stood, or else was last declined, when the message came."""
    wants_earlier: bool = False
    """The message raised nothing else, so its turn can only pay that offer or ask again."""
    reopens: bool = False
    """The message brings the change up, so a declined offer may be made again."""
    declined: tuple[str, ...] = ()

    def consents(self, answer: Answer, offer: str) -> bool:
        """Whether the next message accepts the offer. A plain yes must answer our question."""
        asked = offer != self.earlier or self.wants_earlier
        return answer == "confirmation" or (answer == "yes" and asked)

    def next(self, message: str, answer: Answer, offer: str | None) -> "Hearing":
        declined = (*self.declined, offer) if answer == "refusal" and offer else self.declined
        return Hearing(
            earlier=offer or (declined[-1] if declined else None),
            wants_earlier=answer not in ("refusal", "other"),
            reopens=answer in ("confirmation", "request")
            or (answer != "refusal" and cues.speaks_of_a_change(plain(message))),
            declined=declined,
        )

    def priced(self) -> "Hearing":
        return replace(self, declined=()) if self.reopens else self
