"""An ADK `LlmAgent` with tool confirmation, in a resumable app whose sessions are in SQLite.

Follows tools-custom/confirmation and runtime/resume under https://google.github.io/adk-docs/, and
the docstrings of `RunConfig` and the model classes.
"""

from typing import Any

from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode, ToolThreadPoolConfig
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import Event
from google.adk.models import BaseLlm
from google.adk.runners import Runner
from google.adk.sessions import BaseSessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import BaseTool, FunctionTool, ToolContext
from google.genai.types import Content, FunctionResponse, Part, UserContent

from shared.protocol import Call, Decision, Saved, Setup, should_pause

APP, CONFIRMATION = "agent", "adk_request_confirmation"


def unconfirmed(events: list[Event]) -> dict[str, Call]:
    """The calls that wait for a confirmation, by the id of its request."""
    answered = {response.id for event in events for response in event.get_function_responses()}
    asked = [c for event in events for c in event.get_function_calls() if c.name == CONFIRMATION]
    calls = {c.id: c.args["originalFunctionCall"] for c in asked if c.id and c.args}
    return {i: Call(c["name"], c.get("args", {})) for i, c in calls.items() if i not in answered}


def confirmations(decisions: dict[str, Decision], *, stop: bool = False) -> Content:
    parts = []
    for id_, decision in decisions.items():
        payload = {"reason": decision.reason, "stop": stop}
        verdict = {"confirmed": decision.answer == "yes", "payload": payload}
        response = FunctionResponse(id=id_, name=CONFIRMATION, response=verdict)
        parts.append(Part(function_response=response))
    return Content(role="user", parts=parts)


def explain(tool: BaseTool, args: dict[str, Any], tool_context: ToolContext) -> Any:
    """Give the model the reason for a rejection, in place of ADK's fixed sentence."""
    verdict = tool_context.tool_confirmation
    if not verdict or verdict.confirmed or not verdict.payload:
        return None
    tool_context.actions.skip_summarization = verdict.payload["stop"]
    return {"error": verdict.payload["reason"]}


def text_of(event: Event) -> str:
    parts = event.content.parts or [] if event.content else []
    return "".join(part.text or "" for part in parts if not part.thought)


class Agent:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.user = "user"
        self.model = self.connect()
        self.runner = Runner(app=self.app(), session_service=self.store(), auto_create_session=True)

    def app(self) -> App:
        agent = LlmAgent(
            name="assistant",
            model=self.model,
            instruction=lambda _: self.setup.system_prompt,  # In a string, {x} is a placeholder.
            tools=self.tools(),
            before_tool_callback=explain,
        )
        resumable = ResumabilityConfig(is_resumable=True)
        return App(name=APP, root_agent=agent, resumability_config=resumable)

    # The model

    def connect(self) -> BaseLlm:
        # Imported here, so that a worker on another wire does not load this SDK.
        from anthropic import AsyncAnthropic
        from google.adk.models.anthropic_llm import AnthropicLlm

        model, client = self.setup.model, AsyncAnthropic(**self.client_settings())
        return AnthropicLlm(model=model.name, max_tokens=model.max_tokens, client=client)

    def client_settings(self) -> dict[str, Any]:
        return {
            "base_url": self.setup.model.base_url,
            "api_key": self.setup.model.api_key,
            "max_retries": self.setup.limits.retries,
            "timeout": self.setup.limits.timeout_s,
        }

    # Tools and approval

    def tools(self) -> list[Any]:
        asks = self.setup.needs_approval
        return [FunctionTool(f, require_confirmation=f.__name__ in asks) for f in self.setup.tools]

    def review(self, events: list[Event]) -> dict[str, Decision]:
        return {id_: self.setup.approve(call) for id_, call in unconfirmed(events).items()}

    # A turn

    async def answer(self, thread: str, message: str) -> str:
        decisions = self.review(await self.events(thread))
        if any(decision.answer == "yes" for decision in decisions.values()):
            return await self.finish(thread, new_message=confirmations(decisions))
        if decisions:  # One message cannot hold both a confirmation and text.
            await self.run(thread, new_message=confirmations(decisions, stop=True))
        return await self.finish(thread, new_message=UserContent(message))

    async def finish(self, thread: str, **start: Any) -> str:
        """Run until the model answers or a call has to wait. Each confirmation ends a run."""
        for _ in range(self.setup.limits.model_calls):
            events = await self.run(thread, **start)
            decisions = self.review(events)
            if not decisions or should_pause(list(decisions.values())):
                replies = [e for e in events if e.finish_reason]
                return text_of(replies[-1]) if replies else ""
            start = {"new_message": confirmations(decisions)}
        raise RuntimeError("the model keeps asking for confirmation")

    async def run(self, thread: str, **start: Any) -> list[Event]:
        config = RunConfig(
            max_llm_calls=self.setup.limits.model_calls,
            streaming_mode=StreamingMode.SSE if self.setup.model.stream else StreamingMode.NONE,
            tool_thread_pool_config=ToolThreadPoolConfig(),  # Or a tool blocks the event loop.
        )
        events = []
        run = self.runner.run_async(
            user_id=self.user, session_id=thread, run_config=config, **start
        )
        async for event in run:
            if not event.partial:
                events.append(event)
            elif text := text_of(event):
                self.setup.show(text)
        if failure := next((event for event in events if event.error_code), None):
            raise RuntimeError(f"{failure.error_code}: {failure.error_message}")
        return events

    # Saved state

    def store(self) -> BaseSessionService:
        return SqliteSessionService(str(self.setup.state_dir / "sessions.db"))

    async def events(self, thread: str) -> list[Event]:
        store = self.runner.session_service
        session = await store.get_session(app_name=APP, user_id=self.user, session_id=thread)
        return session.events if session else []

    async def recover(self, thread: str) -> str | None:
        events = await self.events(thread)
        if not events or events[-1].actions.end_of_agent or unconfirmed(events):
            return None
        return await self.finish(thread, invocation_id=events[-1].invocation_id)

    async def saved(self, thread: str) -> Saved:
        events = await self.events(thread)
        messages = [event.model_dump(mode="json", exclude_none=True) for event in events]
        return Saved(messages, list(unconfirmed(events).values()))

    async def close(self) -> None:
        await self.runner.close()
