"""What the passenger's last message allows. Nothing that a model does can widen it."""

from dataclasses import dataclass, replace

from shared.airline import cues
from shared.airline.consent import Answer, plain


@dataclass(frozen=True)
class Hearing:
    """An offer is named by any key that stays the same when it is priced again."""

    earlier: str | None = None
    """The offer that stood, or else was last declined, when the message came."""
    wants_earlier: bool = False
    """The message accepted that offer, or asked for it again."""
    wants_another: bool = True
    """Any other offer made in this turn is an answer to the message."""
    reopens: bool = False
    """The message brings the change up, so a declined offer may be made again."""
    obscure: bool = False
    """The message may have been a refusal in words that we do not know."""
    declined: tuple[str, ...] = ()

    def consents(self, answer: Answer, offer: str, *, just_made: bool) -> bool:
        """Whether the next message accepts the offer. `just_made`: this turn priced or tried it."""
        wanted = self.wants_earlier if offer == self.earlier else self.wants_another
        fresh = just_made and wanted
        if answer == "yes":
            return not self.obscure or (just_made and offer != self.earlier)
        return answer == "confirmation" or (answer == "acknowledgement" and fresh)

    def next(self, message: str, answer: Answer, offer: str | None, *, consent: bool) -> "Hearing":
        text, refuses = plain(message), answer == "refusal"
        declined = (*self.declined, offer) if refuses and offer else self.declined
        earlier = offer or (declined[-1] if declined else None)
        on_topic = consent or answer == "request" or cues.speaks_of_a_change(text)
        if refuses:  # "No, the 18th" asks for another offer, and "no, keep the 15th" does not.
            wants_another = cues.names_a_flight(text) and not cues.backs_out(text)
        else:
            wants_another = on_topic or not earlier
        return Hearing(
            earlier,
            wants_earlier=consent or answer == "request",
            wants_another=wants_another,
            reopens=(wants_another and not offer) if refuses else on_topic,
            obscure=(answer == "other" and not cues.is_harmless(text))
            or (answer == "acknowledgement" and self.obscure and not consent),
            declined=declined,
        )

    def priced(self) -> "Hearing":
        return replace(self, declined=()) if self.reopens else self
