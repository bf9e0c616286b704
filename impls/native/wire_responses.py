"""The same loop on the OpenAI SDK's Responses.

The provider's guide: https://platform.openai.com/docs/guides/function-calling
"""

import json
from collections.abc import AsyncIterable
from functools import cached_property
from typing import Any

from openai import AsyncOpenAI, omit
from openai.types.responses import Response
from typing_extensions import override

from agent import Agent, Message, Prompt, Reply
from shared.protocol import Call


class ResponsesAgent(Agent):
    """A reply is several items, so the history holds them under one message's `items`."""

    @cached_property
    def openai(self) -> AsyncOpenAI:
        model, limits = self.setup.model, self.setup.limits
        return AsyncOpenAI(
            base_url=model.base_url,
            api_key=model.api_key,
            max_retries=limits.retries,
            timeout=limits.timeout_s,
        )

    @override
    async def ask(self, prompt: Prompt) -> Reply:
        functions = [
            {"name": t["name"], "description": t["description"], "parameters": t["input_schema"]}
            for t in prompt.tools
        ]
        request: dict[str, Any] = {
            "model": self.setup.model.name,
            "max_output_tokens": self.setup.model.max_tokens,
            "instructions": prompt.system,
            # Strict, the default here, would make every optional argument a required one.
            "tools": [{"type": "function", "strict": False, **f} for f in functions] or omit,
            "input": [item for m in prompt.history for item in m.get("items", [m])],
        }
        return self.read(await self.complete(request, streamed=prompt.stream))

    @override
    async def complete(self, request: dict[str, Any], *, streamed: bool) -> Response:
        if not streamed:
            response: Response = await self.openai.responses.create(**request)
            return response
        async with self.openai.responses.stream(**request) as stream:
            await self.relay(stream)
            return await stream.get_final_response()

    @override
    async def relay(self, events: AsyncIterable[Any]) -> None:
        async for event in events:
            if event.type == "response.output_text.delta":
                self.setup.show(event.delta)

    @override
    def read(self, response: Response) -> Reply:
        # Reasoning items go back with the calls that followed them.
        items = [item.to_dict(exclude_none=True) for item in response.output]
        message = {"role": "assistant", "items": items}
        return Reply(message, response.output_text, self.stop_reason(response))

    def stop_reason(self, response: Response) -> str | None:
        """In the loop's words, which are Anthropic's."""
        if response.status == "completed":
            wants_tools = any(item.type == "function_call" for item in response.output)
            return "tool_use" if wants_tools else "end_turn"
        why = response.incomplete_details.reason if response.incomplete_details else None
        return "max_tokens" if why == "max_output_tokens" else why

    @override
    def calls_in(self, message: Message) -> dict[str, Call]:
        return {
            item["call_id"]: Call(item["name"], json.loads(item["arguments"]))
            for item in message.get("items", [])
            if item["type"] == "function_call"
        }

    @override
    def result(self, call_id: str, text: str, is_error: bool) -> Message:
        output = {"type": "function_call_output", "call_id": call_id, "output": text}
        return {"role": "tool", "items": [output]}

    @override
    async def close(self) -> None:
        await self.openai.close()
