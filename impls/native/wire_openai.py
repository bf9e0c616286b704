"""The same loop on the OpenAI SDK's Chat Completions.

The provider's guide: https://platform.openai.com/docs/guides/function-calling
"""

import json
from collections.abc import AsyncIterable
from functools import cached_property
from typing import Any

from openai import AsyncOpenAI, omit
from openai.types.chat import ChatCompletion
from typing_extensions import override

from agent import Agent, Message, Prompt, Reply
from shared.protocol import Call


class OpenAIAgent(Agent):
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
            "max_completion_tokens": self.setup.model.max_tokens,
            "tools": [{"type": "function", "function": f} for f in functions] or omit,
            "messages": [{"role": "system", "content": prompt.system}, *prompt.history],
        }
        return self.read(await self.complete(request, streamed=prompt.stream))

    @override
    async def complete(self, request: dict[str, Any], *, streamed: bool) -> ChatCompletion:
        completions = self.openai.chat.completions
        if not streamed:
            completion: ChatCompletion = await completions.create(**request)
            return completion
        async with completions.stream(**request, stream_options={"include_usage": True}) as stream:
            await self.relay(stream)
            return await stream.get_final_completion()

    @override
    async def relay(self, events: AsyncIterable[Any]) -> None:
        async for event in events:
            if event.type == "content.delta":
                self.setup.show(event.delta)

    @override
    def read(self, response: ChatCompletion) -> Reply:
        choice = response.choices[0]
        text = choice.message.content or choice.message.refusal or ""
        message: Message = {"role": "assistant", "content": text}
        fields = {"name", "arguments"}  # A streamed call has more, which the API does not take.
        calls = [
            {"id": c.id, "type": c.type, "function": c.function.model_dump(include=fields)}
            for c in choice.message.tool_calls or []
            if c.type == "function"
        ]
        if calls:
            message |= {"content": text or None, "tool_calls": calls}
        # Some local servers say `stop` after a call.
        wants_tools = calls and choice.finish_reason in ("tool_calls", "stop")
        return Reply(message, text, "tool_use" if wants_tools else choice.finish_reason)

    @override
    def calls_in(self, message: Message) -> dict[str, Call]:
        return {
            call["id"]: Call(call["function"]["name"], json.loads(call["function"]["arguments"]))
            for call in message.get("tool_calls", [])
        }

    @override
    def result(self, call_id: str, text: str, is_error: bool) -> Message:
        return {"role": "tool", "tool_call_id": call_id, "content": text}

    @override
    async def close(self) -> None:
        await self.openai.close()
