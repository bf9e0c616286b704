"""Where the passenger's case stands, worked out from the request alone."""

import re
from dataclasses import dataclass, field, fields, replace
from datetime import date

from compare.core.evidence.messages import Prompt
from compare.lab.airline.standin.dates import When, iso
from compare.lab.airline.standin.history import Briefed, Recalled, Spoke, events_of
from compare.lab.airline.standin.hours import ANY_HOUR, Hours, beside, hours_in
from compare.lab.airline.standin.listening import answer_in, key_of
from compare.lab.airline.standin.outcomes import IN_DOUBT, NOT_CHARGED, Facts, Step, money, rows
from compare.lab.airline.standin.recollection import Note
from compare.lab.airline.standin.words import Language, Wish, fold
from compare.shared.airline.consent import Answer, consents, reopens
from compare.shared.airline.cues import gives_up
from compare.shared.spec import PAYMENT_TOOL

_TODAY = re.compile(r"Today is (\d{4}-\d\d-\d\d)")


def same_offer(one: Facts, other: Facts) -> bool:
    totals = money(one["total_usd"]), money(other["total_usd"])
    return bool(one["flight_id"] == other["flight_id"]) and totals[0] == totals[1]


@dataclass
class Case:
    today: date | None
    language: Language = "es"
    usual_hours: Hours = ANY_HOUR

    # What the passenger wants.
    changing: bool = False
    pnr: str | None = None
    when: When | None = None
    flight: str | None = None
    hours: Hours | None = None

    # What tools have said.
    booking: Facts | None = None
    rule: Facts | None = None
    flights: dict[str, list[Facts]] = field(default_factory=dict)
    quotes: dict[str, Facts] = field(default_factory=dict)
    offer: Facts | None = None
    """It has no `quote_id` when only the words that showed it are left."""
    receipt: Facts | None = None
    in_doubt: bool = False
    """A payment may have been charged, and nothing since has told whether it was."""

    # This turn.
    wish: Wish = field(default_factory=lambda: Wish("", "other"))
    agreed: Facts | None = None
    """The offer that stood when the passenger said yes."""
    steps: list[Step] = field(default_factory=list)
    untold: list[Step] = field(default_factory=list)
    """Payment calls that the agent has said nothing of since."""
    inherited: list[Step] = field(default_factory=list)
    """Those that were untold when the yes came: a resumed call's result precedes the yes."""
    quoted: bool = False
    briefing: str = ""

    # What the airline holds, as far as the request shows.
    shelved: Facts | None = None
    """The offer that still stands while another change is looked for."""
    declined: Facts | None = None
    answered: set[str] = field(default_factory=set)
    """The offers that a message has followed, which only a confirmation accepts."""
    refused: set[str] = field(default_factory=set)
    """Those that pricing does not bring back, until the passenger asks for a change again."""
    listed: When | None = None
    """The day of the flights last listed, which "the 16:00 one" refers to."""

    @property
    def standing(self) -> Facts | None:
        return self.offer or self.shelved

    @property
    def day(self) -> date | None:
        booked = iso(self.booking.get("fecha")) if self.booking else None
        return self.when.resolve(self.today, booked) if self.when else None

    def _in_context(self, wish: Wish, answer: Answer, consent: bool) -> Wish:
        """The airline's rules say what is a yes or a no. What is in doubt is asked again."""
        if consent:
            return Wish(wish.text, "yes", wish.language)
        if self.changing and wish.doubtful and wish.intent == "change":
            wish = replace(wish, intent="other")
        if self.standing and wish.intent in ("yes", "politeness"):
            return Wish(wish.text, "politeness", wish.language)
        if self.standing and answer == "refusal":
            goes_on = wish.intent == "change" and wish.is_specific and not gives_up(wish.text)
            if not goes_on and wish.intent not in ("flights", "question"):
                return replace(wish, intent="no")
            return wish
        if self.offer and wish.intent in ("change", "no") and not wish.is_specific:
            return replace(wish, intent="other")
        if self.standing and wish.intent == "no":
            return replace(wish, intent="other")
        if (
            self.declined
            and answer == "confirmation"
            and not self.offer
            and wish.intent in ("other", "yes")
        ):
            return replace(wish, intent="change")
        return wish

    def hear(self, wish: Wish) -> None:
        standing, message, consent = self.standing, wish.whole or wish.text, False
        answer = answer_in(message)
        if self.refused and reopens(message, answer):
            self.refused = set()
        if standing:
            consent = consents(answer, is_new_offer=key_of(standing) not in self.answered)
            self.answered.add(key_of(standing))
        wish = self._in_context(wish, answer, consent)
        if standing and consent:
            self._stand(standing)
        elif standing and answer == "refusal":
            self._close()
            self.declined = standing
            self.refused.add(key_of(standing))
        if wish.intent == "flights":
            self.listed = wish.when or self.listed
        self.wish, self.language = wish, wish.language or self.language
        self.inherited = self.untold if wish.intent in ("yes", "politeness") else []
        self.steps, self.untold, self.quoted, self.briefing = [], [], False, ""
        self.agreed = self.offer if wish.intent == "yes" else None
        if wish.lasting and wish.hours:
            self.usual_hours = wish.hours
        if wish.intent == "no":
            self._close()
        elif wish.intent == "change" or (wish.lasting and wish.hours and self.changing):
            self._ask_for(wish)
        elif wish.intent == "question" and wish.pnr and not self.standing:
            self.pnr, self.booking, self.rule = wish.pnr, None, None

    def _ask_for(self, wish: Wish) -> None:
        """The day and the time of day each hold until the passenger changes them."""
        if wish.pnr:
            # A code given alone completes a request, or corrects one whose booking was not found.
            if self.receipt or ((self.offer or self.booking) and wish.pnr != self.pnr):
                self.when = self.flight = self.hours = None
            elif self.offer:
                self.when, self.flight = self.when if wish.hours else None, None
            self.pnr, self.booking, self.rule = wish.pnr, None, None
        hours = wish.hours
        if wish.shift and (last := self.standing or self.declined) and last.get("salida"):
            hours = beside(str(last["salida"]), wish.shift)
        if wish.when or wish.flight or hours:
            self.flight, self.hours = wish.flight, hours or (None if wish.flight else self.hours)
        elif self.receipt:
            self.when = None
        self.when = wish.when or (self.listed if wish.hours else None) or self.when
        self.shelved, self.listed = self.standing, None
        self.changing, self.offer, self.receipt, self.flights = True, None, None, {}

    def _close(self) -> None:
        self.changing, self.offer, self.shelved, self.flight = False, None, None, None

    def _paid(self, receipt: Facts) -> None:
        self._close()
        self.receipt, self.booking, self.rule, self.declined = receipt, None, None, None
        self.in_doubt, self.answered = False, set()

    def _stand(self, offer: Facts) -> None:
        if offer.get("pnr", self.pnr) != self.pnr:
            self.pnr, self.booking, self.rule = str(offer["pnr"]), None, None
        self.offer, self.shelved, self.receipt, self.changing = offer, None, None, True
        self.flight = str(offer["flight_id"])
        if day := iso(offer.get("fecha")):
            self.when = When.on(day)

    def learn(self, step: Step) -> None:
        self.steps.append(step)
        if step.name == PAYMENT_TOOL:
            self._learn_payment(step)
        elif step.problem:
            return
        elif step.name == "consultar_reserva":
            if self.pnr in (None, str(step.arguments.get("pnr")).upper(), step.facts["pnr"]):
                self.pnr, self.booking = str(step.facts["pnr"]), step.facts
        elif step.name == "consultar_politica":
            self.rule = step.facts
        elif step.name == "consultar_inventario":
            self.flights[str(step.arguments.get("date"))] = rows(step.facts, "vuelos")
            self.listed = self.listed if rows(step.facts, "vuelos") else None
        elif step.name == "calcular_precio":
            self._learn_quote(step.facts)

    def _learn_quote(self, quote: Facts) -> None:
        self.quotes[str(quote["quote_id"])] = quote
        rival = self.offer if self.quoted else None
        if key_of(quote) in self.refused:
            if not self.standing:  # "No, the 17th" has led back to the offer that it refused.
                self._close()
                self.wish = replace(self.wish, intent="no")
            return
        if not rival or _total(quote) <= _total(rival):
            self._stand(quote)
        self.quoted = True

    def _learn_payment(self, step: Step) -> None:
        self.untold.append(step)
        if step.problem in (*IN_DOUBT, *NOT_CHARGED):
            self.in_doubt = step.problem in IN_DOUBT and not self.receipt
        tried = self.quotes.get(str(step.arguments.get("quote_id")))
        if not step.problem:
            self._paid(step.facts)
        elif step.problem == "stale" and not self.receipt:
            self.offer = self.agreed = None
            self.in_doubt = False  # The service has said that this quote was not charged.
        elif tried and self.quoted and not self.agreed and not self.receipt:
            self._stand(tried)

    def recollect(self, note: Note) -> None:
        facts = note.facts
        if note.what == "quote":
            self._stand(facts)
        elif note.what == "reminder":
            if not self.standing:  # The turn that made the offer has been dropped.
                self._stand(facts)
                self.answered.add(key_of(facts))
        elif note.what == "offer":
            if not (self.offer and (self.quoted or same_offer(self.offer, facts))):
                self._stand(facts)
        elif note.what == "receipt":
            self._paid(self.receipt or facts)
        elif note.what == "kept":
            self._close()
        elif note.what == "findings":
            if {"pnr", "origen", "destino", "cambio_permitido"} <= facts.keys():
                self.pnr, self.booking, self.rule = str(facts["pnr"]), facts, facts
        else:
            self._resume(facts)

    def _resume(self, summary: Facts) -> None:
        self.language = "en" if summary.get("language") == "en" else "es"
        self.shelved = None
        self.pnr, self.flight = summary.get("pnr"), summary.get("flight_id")
        day = iso(summary.get("fecha"))
        said = {f.name: int(v) for f in fields(When) if (v := summary.get(f.name, "")).isdecimal()}
        self.when = When.on(day) if day else When(**said) if said else None
        start, bounded, end = summary.get("hours", "").partition("-")
        self.hours = Hours(start, end) if bounded else None
        self.changing = summary.get("state") in ("asked", "agreed")
        if "receipt_id" in summary:
            self._paid(summary)
        elif self.flight and money(summary.get("total_usd")) is not None:
            self._stand(summary)
        # A summary may be made in mid-turn, and swallow the message that is being answered.
        if summary.get("state") == "agreed":
            self.wish, self.agreed = Wish("", "yes"), self.offer
        elif summary.get("state") == "asked":
            self.wish = Wish("", "change")


def _total(quote: Facts) -> float:
    return float(quote["total_usd"])


def read_case(prompt: Prompt) -> Case:
    today = _TODAY.search(prompt.system)
    case = Case(iso(today[1]) if today else None)
    for event in events_of(prompt):
        match event:
            case Wish():
                case.hear(event)
            case Spoke():
                case.untold = []
            case Step():
                case.learn(event)
            case Note():
                case.recollect(event)
            case Briefed(text):
                case.briefing = text
            case Recalled(preferences):
                for preference in preferences.split('", "'):
                    case.usual_hours = hours_in(fold(preference))[0] or case.usual_hours
    return case
