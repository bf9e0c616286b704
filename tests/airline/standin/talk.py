"""A bare tool loop between the stand-in's policy and a real airline."""

import json
from functools import cache

from compare.core.evidence.messages import Message, Prompt, Text, ToolCall, ToolResult, ToolSpec
from compare.core.system.paths import DATOS
from compare.lab.airline.standin.policy import decide
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from compare.shared.protocol import Call
from compare.shared.spec import PAYMENT_TOOL, REFERENCE_CASE, system_prompt

ASK, YES = REFERENCE_CASE
LOOKUPS = ["consultar_reserva", "consultar_politica", "consultar_inventario", "calcular_precio"]
TOOLS = [*LOOKUPS, PAYMENT_TOOL]
catalog = cache(lambda: load_catalog(DATOS))


class Talk:
    def __init__(self, tools=TOOLS, *, gateway=None, spell=json.dumps, forgets=False):
        self.airline = Airline(catalog(), gateway=gateway)
        self.system = system_prompt(self.airline.today)
        self.tools, self.spell, self.forgets = tools, spell, forgets
        self.messages, self.calls = [], []
        self.canned = {}
        """Results to give, by tool, before the airline's own."""

    def add(self, role, *parts):
        if self.messages and self.messages[-1].role == role:
            parts = self.messages.pop().parts + parts
        self.messages.append(Message(role, parts))

    def prompt(self, **changes):
        tools = tuple(ToolSpec(name, "", {}) for name in self.tools)
        fields = {"system": self.system, "messages": tuple(self.messages), "tools": tools}
        return Prompt("anthropic", "standin", **fields | changes)

    def run(self, name, arguments):
        if self.canned.get(name):
            result = self.canned[name].pop(0)
        elif (
            name == PAYMENT_TOOL
            and (d := self.airline.approve("t", name, arguments)).answer != "yes"
        ):
            result = d.reason
        else:
            result = self.spell(self.airline.call("t", name, arguments))
        self.calls.append(Call(name, arguments))
        call = ToolCall(f"c{len(self.messages)}", name, arguments)
        self.add("assistant", call)
        self.add("user", ToolResult(call.id, result))

    def hear(self, text, wrap="{}"):
        self.airline.hear("t", text)
        self.calls = []
        self.add("user", Text(wrap.format(text)))

    def finish(self):
        for _ in range(10):
            reply = decide(self.prompt())
            if not reply.calls:
                self.add("assistant", *reply.parts)
                self.offer, self.receipt = self.airline.end_turn("t")
                return reply.text
            [call] = reply.calls
            self.run(call.name, call.arguments)
        raise AssertionError(f"no end to the turn: {self.calls}")

    def say(self, text, wrap="{}"):
        if self.forgets:
            self.messages = [m for m in self.messages if isinstance(m.parts[0], Text)]
        self.hear(text, wrap)
        return self.finish()

    @property
    def called(self):
        return [call.name for call in self.calls]

    @property
    def charges(self):
        return [(c.pnr, c.flight_id, c.amount_usd) for c in self.airline.charges()]
