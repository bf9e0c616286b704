"""`--model standin`: a model that makes the calls which the user dictates, and no others."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from compare.core.evidence.messages import Completion, JsonObject, Prompt, Text, ToolCall, ToolSpec
from compare.core.wire.parts import call_from_text
from compare.shared.errors import InputError
from compare.testing.capture.conversation import Captured
from compare.testing.hints import never_offered
from compare.testing.recordings.playback import is_offered, offered_name
from compare.testing.recordings.recording import RecordedStep, RecordedTurn, Recording
from compare.testing.recordings.schemas import placeholder
from compare.testing.recordings.script import Script

_WORDS_SHOWN = 8


@dataclass(frozen=True)
class DictatedAnswer:
    """To a request of the program's own, such as a guardrail's, whose prompt holds these words."""

    words: str
    text: str

    def fits(self, prompt: Prompt) -> bool:
        return _squeezed(self.words) in _squeezed(f"{prompt.system} {_last_said(prompt)}")


def read_call(text: str) -> ToolCall:
    name, _, arguments = (part.strip() for part in text.partition("="))
    call = call_from_text("", name, arguments or "{}")
    if len(name.split()) != 1 or "{" in name or call.broken_json is not None:
        raise InputError(
            f"--call {shlex.quote(text[:80])} is not a tool's name and a JSON object; "
            """write it as --call 'issue_refund={"order": "K-207"}'"""
        )
    return call


def read_answer(text: str) -> DictatedAnswer:
    words, _, answer = (part.strip() for part in text.partition("="))
    if not (words and answer):
        raise InputError(
            "--answer takes some words of a prompt and the answer to it; "
            """write it as --answer 'Is this relevant={"relevant": true}'"""
        )
    return DictatedAnswer(words, answer)


class Dictation:
    def __init__(
        self, calls: Sequence[tuple[int, ToolCall]], answers: Sequence[DictatedAnswer]
    ) -> None:
        """Each call comes with the number of its message, from 0."""
        self.offered: dict[str, ToolSpec] = {}
        self.unanswered: dict[str, str] = {}
        """The program's own requests that no answer fits: an `--answer` for each, to correct."""
        self._left, self._answers, self._unused = list(calls), answers, list(answers)
        self._turn, self._misfit = 0, ""

    def begin_turn(self, turn: int) -> None:
        self._turn = turn

    async def respond(self, prompt: Prompt) -> Completion:
        """The stand-in's responder."""
        if call := self._next_call(prompt):
            return Completion((call,), "tool_use")
        only = prompt.tools[0].name if len(prompt.tools) == 1 else None
        wanted = only if prompt.tool_choice == "required" else prompt.tool_choice
        form = next((tool for tool in prompt.tools if tool.name == wanted), None)
        if not form:
            self.offered |= {tool.name: tool for tool in prompt.tools}
        text = f"The stand-in has nothing to add to message {self._turn + 1}."
        answer = next((one for one in self._answers if one.fits(prompt)), None)
        if answer:
            text, self._unused = answer.text, [one for one in self._unused if one != answer]
        if schema := form.parameters if form else prompt.output_schema:
            text = json.dumps(_filled(schema, text))
        if not answer and (form or not prompt.tools):
            start = (prompt.system or _last_said(prompt)).partition("=")[0].split()[:_WORDS_SHOWN]
            words = " ".join(start)
            self.unanswered[words] = "--answer " + shlex.quote(
                f"{words}={text if schema else 'TEXT'}"
            )
        if form:
            return Completion((call_from_text("", form.name, text),), "tool_use")
        # A script knows how to give last words to a program that takes them only through a tool.
        turn = RecordedTurn("", (RecordedStep(Completion((Text(text),), "end")),))
        alone = replace(prompt, messages=())
        return Script(Recording("", "", (), (turn,))).decide(alone, 0).reply

    def refuse_unfinished(self, captured: Captured) -> None:
        """Raises InputError unless all that was dictated has been used."""
        if self._misfit:
            raise InputError(self._misfit)
        if self._left:
            tool = f"{self._left[0][1].name} when its --call was due"
            remedy = "correct the name, or first --call the tool that leads to it"
            if asked := " ".join(self.unanswered.values()):
                remedy += f". If a guardrail ended the turn, correct and add {asked}"
            raise never_offered(tool, list(self.offered), captured.events, captured.logged, remedy)
        if self._unused and captured.recording:
            raise InputError(
                f"no prompt of the program's holds {self._unused[0].words!r}; "
                "correct that --answer, or drop it"
            )

    def _next_call(self, prompt: Prompt) -> ToolCall | None:
        if not self._left or self._misfit:
            return None
        turn, call = self._left[0]
        if turn > self._turn or not is_offered(call.name, prompt):
            return None
        tools = {tool.name: tool for tool in prompt.tools}
        self.offered |= tools
        tool = tools[offered_name(call.name, prompt.tools)]
        # The tool really runs, so a slip in its arguments is stopped before it does.
        fields, is_open = _fields(tool), tool.parameters.get("additionalProperties")
        slips = [f"lacks {name}" for name in _required(tool) if name not in call.arguments]
        if fields and not is_open:
            slips += [f"has the unknown {name}" for name in call.arguments if name not in fields]
        if slips:
            self._misfit = f"--call {call.name} {slips[0]}; write it as {call_to_complete(tool)}"
            return None
        self._left.pop(0)
        return replace(call, name=tool.name)


def call_to_complete(tool: ToolSpec) -> str:
    """With blanks that are no JSON, so that no tool runs until they are filled in."""
    blanks = []
    for name, schema in _fields(tool).items():
        kind = schema.get("type") if isinstance(schema, dict) else None
        optional = "" if name in _required(tool) else "optional "
        blank = optional + (kind if isinstance(kind, str) else "value")
        blanks.append(f"{json.dumps(name)}: <{blank}>")
    return "--call " + shlex.quote(f"{tool.name}={{{', '.join(blanks)}}}")


def _fields(tool: ToolSpec) -> JsonObject:
    fields = tool.parameters.get("properties")
    return fields if isinstance(fields, dict) else {}


def _required(tool: ToolSpec) -> list[str]:
    names = tool.parameters.get("required")
    return list(map(str, names)) if isinstance(names, list) else []


def _filled(schema: JsonObject, text: str) -> object:
    """The user may give only the fields that matter."""
    blank = placeholder(schema)
    return blank | call_from_text("", "", text).arguments if isinstance(blank, dict) else blank


def _last_said(prompt: Prompt) -> str:
    return Completion(prompt.messages[-1].parts, None).text if prompt.messages else ""


def _squeezed(text: str) -> str:
    return " ".join(text.split()).casefold()
