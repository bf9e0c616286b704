"""A hand-written tool loop on the Anthropic SDK, with each thread in a JSON file.

The provider's guide:
https://platform.claude.com/docs/en/agents-and-tools/tool-use/build-a-tool-using-agent
"""

import asyncio
import json
from collections.abc import AsyncIterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from anthropic import AsyncAnthropic, beta_tool, omit
from anthropic.types.beta import BetaToolParam

from shared.protocol import Call, Saved, Setup, should_pause

Message = dict[str, Any]


@dataclass
class Prompt:
    system: str
    tools: list[BetaToolParam]
    history: list[Message]
    stream: bool


@dataclass
class Reply:
    message: Message
    text: str
    stop_reason: str | None


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.tools = {tool.__name__: beta_tool(tool) for tool in setup.tools}
        self.schemas = [tool.to_dict() for tool in self.tools.values()]

    # The model

    @cached_property
    def anthropic(self) -> AsyncAnthropic:
        model, limits = self.setup.model, self.setup.limits
        return AsyncAnthropic(
            base_url=model.base_url,
            api_key=model.api_key,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
        )

    async def ask(self, prompt: Prompt) -> Reply:
        request: dict[str, Any] = {
            "model": self.setup.model.name,
            "max_tokens": self.setup.model.max_tokens,
            "system": prompt.system,
            "tools": prompt.tools or omit,
            "messages": prompt.history,
        }
        return self.read(await self.complete(request, streamed=prompt.stream))

    async def complete(self, request: dict[str, Any], *, streamed: bool) -> Any:
        if not streamed:
            return await self.anthropic.messages.create(**request)
        async with self.anthropic.messages.stream(**request) as stream:
            await self.relay(stream)
            return await stream.get_final_message()

    async def relay(self, events: AsyncIterable[Any]) -> None:
        async for event in events:
            if event.type == "text":
                self.setup.show(event.text)

    def read(self, response: Any) -> Reply:
        blocks = [block.to_dict(exclude_none=True) for block in response.content]
        text = "".join(block.text for block in response.content if block.type == "text")
        return Reply({"role": "assistant", "content": blocks}, text, response.stop_reason)

    def calls_in(self, message: Message) -> dict[str, Call]:
        blocks = message["content"] if message["role"] == "assistant" else []
        return {b["id"]: Call(b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"}

    def result(self, call_id: str, text: str, is_error: bool) -> Message:
        block = {"type": "tool_result", "tool_use_id": call_id, "content": text}
        return {"role": "user", "content": [block | {"is_error": True} if is_error else block]}

    async def close(self) -> None:
        await self.anthropic.close()

    # Tools and approval

    async def run(self, call: Call) -> str:
        return str(await asyncio.to_thread(self.tools[call.name].call, call.arguments))

    async def settle(self, history: list[Message], *, may_pause: bool) -> bool:
        """Answer the last message's calls. Return False if they wait for the user."""
        calls = self.calls_in(history[-1])
        guarded = {id_: c for id_, c in calls.items() if c.name in self.setup.needs_approval}
        decisions = {id_: self.setup.approve(call) for id_, call in guarded.items()}
        if may_pause and should_pause(list(decisions.values())):
            return False
        for id_, call in calls.items():
            if id_ in decisions and decisions[id_].answer != "yes":
                history.append(self.result(id_, decisions[id_].reason, True))
                continue
            try:
                history.append(self.result(id_, await self.run(call), False))
            except Exception as error:
                history.append(self.result(id_, f"{type(error).__name__}: {error}", True))
        return True

    # A turn

    async def answer(self, thread: str, message: str) -> str:
        history = self.load(thread)
        if history:
            await self.settle(history, may_pause=False)
        history.append({"role": "user", "content": message})
        prompt = Prompt(self.setup.system_prompt, self.schemas, history, self.setup.model.stream)
        for _ in range(self.setup.limits.model_calls):
            reply = await self.ask(prompt)
            history.append(reply.message)
            if reply.stop_reason != "tool_use" or not await self.settle(history, may_pause=True):
                self.save(thread, history)
                return reply.text
        raise RuntimeError("the turn reached its limit of model calls")

    # Saved state

    def load(self, thread: str) -> list[Message]:
        file = self.setup.state_dir / f"{thread}.json"
        return list(json.loads(file.read_bytes())["messages"]) if file.exists() else []

    def save(self, thread: str, history: list[Message]) -> None:
        draft = self.setup.state_dir / f"{thread}.draft"
        draft.write_text(json.dumps({"format": 1, "messages": history}))
        draft.replace(self.setup.state_dir / f"{thread}.json")

    async def recover(self, thread: str) -> str | None:
        return None  # Only whole turns are saved.

    async def saved(self, thread: str) -> Saved:
        history = self.load(thread)
        return Saved(history, list(self.calls_in(history[-1]).values()) if history else [])
