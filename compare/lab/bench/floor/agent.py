"""The baseline: the least that makes the requests. No approval, validation or saved state."""

from collections import defaultdict
from typing import Any

from anthropic import AsyncAnthropic, beta_tool

from shared.protocol import Saved, Setup


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.client = AsyncAnthropic(
            base_url=setup.model.base_url, api_key=setup.model.api_key, timeout=60
        )
        self.tools = {tool.__name__: tool for tool in setup.tools}
        self.request: dict[str, Any] = {
            "model": setup.model.name,
            "max_tokens": setup.model.max_tokens,
            "system": setup.system_prompt,
            "tools": [beta_tool(tool).to_dict() for tool in setup.tools],
        }
        self.threads: dict[str, list[Any]] = defaultdict(list)

    async def ask(self, history: list[Any]) -> Any:
        if not self.setup.model.stream:
            return await self.client.messages.create(**self.request, messages=history)
        async with self.client.messages.stream(**self.request, messages=history) as stream:
            async for piece in stream.text_stream:
                self.setup.show(piece)
            return await stream.get_final_message()

    async def answer(self, thread: str, message: str) -> str:
        history = self.threads[thread]
        history.append({"role": "user", "content": message})
        while True:
            response = await self.ask(history)
            blocks = [block.to_dict(exclude_none=True) for block in response.content]
            history.append({"role": "assistant", "content": blocks})
            if response.stop_reason != "tool_use":
                return "".join(block.get("text", "") for block in blocks)
            for call in (block for block in blocks if block["type"] == "tool_use"):
                text = self.tools[call["name"]](**call["input"])
                result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
                history.append({"role": "user", "content": [result]})

    async def recover(self, thread: str) -> str | None:
        return None

    async def saved(self, thread: str) -> Saved:
        return Saved(self.threads[thread])
