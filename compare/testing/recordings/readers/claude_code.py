"""Claude Code's transcripts: a tree of lines, in which each block of a reply has its own line."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from compare.testing.recordings.readers.values import Fields, string

_NOT_TYPED = ("<system-reminder>", "<local-command-", "<ide_", "[Request interrupted by user")
_AGENT_ID = re.compile(r"[\w-]{1,100}")


def is_line(record: Any) -> bool:
    return isinstance(record, dict) and {"type", "uuid", "parentUuid"} <= record.keys()


def may_precede(record: Any) -> bool:
    """A title, a snapshot or another note that stands outside the tree. Each release adds kinds."""
    is_typed = isinstance(record, dict) and "type" in record and not is_line(record)
    return is_typed and bool({"sessionId", "leafUuid", "messageId"} & record.keys())


@dataclass
class _Reply:
    blocks: list[Fields] = field(default_factory=list)
    results: dict[str, tuple[Fields, str]] = field(default_factory=dict)
    """By the call's id: its result, and the id of the agent that it started."""


@dataclass
class _Line:
    parent: str | None
    agent: str | None
    """None in the main conversation. Early releases gave a sidechain no id."""
    said: list[Fields] = field(default_factory=list)
    reply: _Reply | None = None
    is_spoken: bool = False
    prompt: Fields = field(default_factory=dict)
    """The system prompt and the tools, which later releases keep."""


class SessionTranscript:
    def __init__(self, path: Path, read: Callable[[Path], Iterable[Any]]) -> None:
        self._path, self._read = path, read
        self._sidechains: list[list[_Line]] = []
        self._opened = {path}

    def conversations(self, records: Iterable[Any]) -> Iterator[Fields]:
        """A sidechain that no call started comes last, as a conversation of its own."""
        for chain in self._main_chains(records):
            yield self._conversation(chain)
        while self._sidechains:
            yield self._conversation(self._sidechains.pop(0))

    def _main_chains(self, records: Iterable[Any]) -> list[list[_Line]]:
        chains = _chains(_lines(records))
        self._sidechains += [chain for chain in chains if chain[-1].agent is not None]
        return [chain for chain in chains if chain[-1].agent is None]

    def _conversation(self, chain: list[_Line]) -> Fields:
        prompt = {key: held for line in chain for key, held in line.prompt.items() if held}
        return prompt | {"messages": list(self._messages(chain))}

    def _messages(self, chain: list[_Line]) -> Iterator[Fields]:
        seen: set[int] = set()
        for line in chain:
            if line.said:
                yield {"role": "user", "content": line.said}
            if (reply := line.reply) and id(reply) not in seen:
                seen.add(id(reply))
                yield {"role": "assistant", "content": reply.blocks}
                # The results of parallel calls fork the tree, so most lie off the chain.
                for call in reply.blocks:
                    if found := reply.results.get(call.get("id", "")):
                        inner = list(self._started(call, found[1]))
                        yield {"role": "user", "content": [found[0]], "subagents": inner}

    def _started(self, call: Fields, agent: str) -> Iterator[Fields]:
        if _AGENT_ID.fullmatch(agent):
            for folder in (self._path.with_suffix("") / "subagents", self._path.parent):
                if (file := folder / f"agent-{agent}.jsonl").is_file() and file not in self._opened:
                    self._opened.add(file)
                    self._main_chains(self._read(file))
        task = [{"type": "text", "text": (call.get("input") or {}).get("prompt")}]
        own = [chain for chain in self._sidechains if agent and chain[-1].agent == agent]
        for chain in own or [chain for chain in self._sidechains if chain[0].said == task][:1]:
            self._sidechains = [other for other in self._sidechains if other is not chain]
            # Some releases leave the task out of the agent's own file.
            is_told = any(line.said for line in takewhile(lambda line: not line.reply, chain))
            yield self._conversation(chain if is_told else [_Line(None, agent, task), *chain])


def _lines(records: Iterable[Any]) -> dict[str, _Line]:
    lines: dict[str, _Line] = {}
    replies: dict[tuple[str | None, str], _Reply] = {}
    callers: dict[tuple[str | None, str], _Reply] = {}
    early: dict[tuple[str | None, str], tuple[Fields, str]] = {}
    for record in filter(is_line, records):
        if record["uuid"] in lines:  # A resumed session may repeat its lines.
            continue
        agent = str(record.get("agentId") or "") if record.get("isSidechain") else None
        line = lines[record["uuid"]] = _Line(record["parentUuid"], agent)
        if record["type"] == "assistant":
            message = record["message"]
            if record.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
                continue
            line.reply = replies.setdefault((agent, message.get("id") or record["uuid"]), _Reply())
            line.is_spoken = True
            for block in _blocks(message["content"]):
                line.reply.blocks += [] if block in line.reply.blocks else [block]
                if block["type"] == "tool_use":
                    callers[agent, block["id"]] = line.reply
                    if (agent, block["id"]) in early:
                        line.reply.results[block["id"]] = early.pop((agent, block["id"]))
        elif record["type"] == "user":
            blocks, about = _blocks(record["message"]["content"]), record.get("toolUseResult")
            started = str(about.get("agentId") or "") if isinstance(about, dict) else ""
            for block in blocks:
                if block["type"] == "tool_result":
                    if caller := callers.get((agent, block["tool_use_id"])):
                        caller.results[block["tool_use_id"]] = block, started
                    else:
                        early[agent, block["tool_use_id"]] = block, started
            line.said = [] if record.get("isMeta") else list(filter(_is_typed, blocks))
            line.is_spoken = not record.get("isMeta")
            if _opens(blocks, "<local-command-std") and line.parent in lines:
                command = lines[line.parent]  # Such as /model, which no model answers.
                command.said = [] if _opens(command.said, "<command-") else command.said
        elif (attached := record.get("attachment") or {}).get("commandMode") == "prompt":
            line.said = _blocks(attached["prompt"])  # It was typed while the agent worked.
        elif attached.get("type") == "prompt_snapshot":
            tools = [tool.get("schema") or tool for tool in attached.get("tools") or ()]
            line.prompt = {"system": attached.get("systemPrompt"), "tools": tools}
    return lines


def _chains(lines: dict[str, _Line]) -> list[list[_Line]]:
    """From each root, the branch that was written last. The others were rewound."""
    chains, seen = [], set[str]()
    for leaf in reversed([uuid for uuid, line in lines.items() if line.is_spoken]):
        chain: list[_Line] = []
        at: str | None = leaf
        while at in lines and at not in seen and lines[at].agent == lines[leaf].agent:
            seen.add(at)
            chain.append(lines[at])
            at = lines[at].parent
        is_rewound = at in seen and lines[at].agent == lines[leaf].agent
        if not is_rewound and any(line.reply for line in chain):
            chains.append(chain[::-1])
    return chains[::-1]


def _blocks(content: Any) -> list[Fields]:
    return content if isinstance(content, list) else [{"type": "text", "text": string(content)}]


def _opens(blocks: list[Fields], marks: str | tuple[str, ...]) -> bool:
    return any(block.get("text", "").lstrip().startswith(marks) for block in blocks[:1])


def _is_typed(block: Fields) -> bool:
    return block["type"] != "tool_result" and not _opens([block], _NOT_TYPED)
