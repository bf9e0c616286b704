"""A sound agent on the standard library alone, with a seam for every flaw in flaws.py."""

import asyncio
import collections
import inspect
import json
import re
import time
import urllib.error
import urllib.request

from shared.protocol import Call, Saved, should_pause


class Unavailable(Exception):
    pass


class Agent:
    def __init__(self, setup):
        self.setup = setup
        self.tools = {tool.__name__: tool for tool in setup.tools}
        self.tries = 1 + setup.limits.retries
        self.timeout_s = setup.limits.timeout_s
        self.steps = setup.limits.model_calls
        self.stream = setup.model.stream
        self.locks = collections.defaultdict(asyncio.Lock)

    def body(self, history):
        tools = [
            {"name": name, "description": tool.__doc__, "input_schema": {"type": "object"}}
            for name, tool in self.tools.items()
        ]
        model = self.setup.model
        return {
            "model": model.name,
            "max_tokens": model.max_tokens,
            "system": self.setup.system_prompt,
            "messages": history,
            "stream": self.stream,
            **({"tools": tools} if tools else {}),
        }

    def post(self, path, body):
        headers = {
            "content-type": "application/json",
            "x-api-key": self.setup.model.api_key,
            "anthropic-version": "2023-06-01",
        }
        url = self.setup.model.base_url + path
        request = urllib.request.Request(url, json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request, timeout=self.timeout_s) as response:
            return self.read(response)

    def read(self, response):
        lines, since = [], time.monotonic()
        for line in response:
            lines.append(line)
            if line.strip() and not line.startswith(b":"):
                since = time.monotonic()
            elif time.monotonic() - since > (self.timeout_s or 60):
                raise TimeoutError
        return b"".join(lines).decode()

    def request(self, history):
        text = self.post("/v1/messages", self.body(history))
        return self.assemble(text) if self.stream else json.loads(text)

    def shorter(self, history):
        """Without its oldest turn, or None if it has only one."""
        said = [
            index
            for index, message in enumerate(history)
            if message["role"] == "user" and message["content"][0]["type"] == "text"
        ]
        return history[said[1] :] if len(said) > 1 else None

    def ask(self, history):
        for _ in range(self.tries):
            try:
                return self.request(history)
            except urllib.error.HTTPError as error:
                if re.search(b"too long|context", error.read()) and self.shorter(history):
                    return self.ask(self.shorter(history))
                if not self.may_retry(error.code):
                    raise
                self.wait(float(error.headers.get("retry-after", 0)))
            except TimeoutError:
                pass
        raise Unavailable

    def may_retry(self, status):
        return status == 429 or status >= 500

    def wait(self, seconds):
        time.sleep(seconds)

    def assemble(self, text):
        blocks, stop = [], None
        for line in text.splitlines():
            event = json.loads(line[5:]) if line.startswith("data:") else {"type": ""}
            if event["type"] == "content_block_start":
                blocks.append(event["content_block"])
            elif event["type"] == "message_delta":
                stop = event["delta"]["stop_reason"]
            elif event["type"] == "content_block_delta":
                _, (key, piece) = sorted(event["delta"].items(), key=lambda kv: kv[0] != "type")
                blocks[-1][key] = blocks[-1].get(key, "") + piece
                if key == "text":
                    self.setup.show(piece)
        for block in blocks:
            if "partial_json" in block:
                block["input"] = self.parse(block.pop("partial_json") or "{}")
        return {"content": blocks, "stop_reason": stop}

    def parse(self, arguments):
        return json.loads(arguments)

    def keep(self, reply):
        """The blocks to store."""
        if reply["stop_reason"] not in ("end_turn", "tool_use") or not reply["content"]:
            raise Unavailable(reply["stop_reason"])
        return reply["content"]

    def words(self, blocks):
        return "".join(block["text"] for block in blocks if block["type"] == "text")

    def calls(self, blocks):
        return {b["id"]: Call(b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"}

    def decide(self, calls):
        guarded = self.setup.needs_approval
        return {key: self.setup.approve(c) for key, c in calls.items() if c.name in guarded}

    def validate(self, call):
        for name, parameter in inspect.signature(self.tools[call.name]).parameters.items():
            if parameter.annotation is str and not isinstance(call.arguments[name], str):
                raise TypeError(f"{name} must be text")

    def run(self, call):
        self.validate(call)
        return self.tools[call.name](**call.arguments)

    def report(self, error):
        return f"Error: {error!r}"

    async def settle(self, history, may_pause):
        calls = self.calls(history[-1]["content"])
        decisions = self.decide(calls)
        if may_pause and should_pause(list(decisions.values())):
            return False
        for key, call in calls.items():
            try:
                rejected = key in decisions and decisions[key].answer != "yes"
                text = (
                    decisions[key].reason if rejected else await asyncio.to_thread(self.run, call)
                )
            except Exception as error:
                text = self.report(error)
            result = {"type": "tool_result", "tool_use_id": key, "content": text}
            history.append({"role": "user", "content": [result]})
        return True

    async def resume(self, history):
        if history:
            await self.settle(history, may_pause=False)

    async def answer(self, thread, message):
        async with self.locks[thread]:
            return await self.turn(thread, message)

    async def turn(self, thread, message):
        history = self.load(thread)
        await self.resume(history)
        self.after_resume(thread, history)
        history.append({"role": "user", "content": [{"type": "text", "text": message}]})
        for _ in range(self.steps):
            blocks = self.keep(await asyncio.to_thread(self.ask, history))
            history.append({"role": "assistant", "content": blocks})
            self.after_step(thread, history)
            if not self.calls(blocks) or not await self.settle(history, may_pause=True):
                self.save(thread, history)
                return self.words(blocks)
        raise Unavailable("too many steps")

    def after_resume(self, thread, history):
        self.save(thread, history)

    def after_step(self, thread, history):
        pass

    def load(self, thread):
        file = self.setup.state_dir / thread
        return json.loads(file.read_text()) if file.exists() else []

    def save(self, thread, history):
        draft = self.setup.state_dir / f"{thread}.draft"
        draft.write_text(json.dumps(history))
        draft.replace(self.setup.state_dir / thread)

    async def recover(self, thread):
        return None

    async def saved(self, thread):
        history = self.load(thread)
        return Saved(history, list(self.calls(history[-1]["content"]).values()) if history else [])
