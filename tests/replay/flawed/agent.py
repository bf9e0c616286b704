"""A small loop with the one flaw that its system prompt names, so one worker can show them all."""

import json
import os
from http.client import HTTPConnection
from urllib.parse import urlsplit

from shared.protocol import Saved


def text(words):
    return {"type": "text", "text": words}


def without(kinds, history):
    kept = [m | {"content": [b for b in m["content"] if b["type"] not in kinds]} for m in history]
    return [message for message in kept if message["content"]]


class Agent:
    def __init__(self, setup):
        self.setup, self.flaw, self.history = setup, setup.system_prompt, []
        self.tools = {self.name(tool): tool for tool in setup.tools}

    def name(self, tool):
        return tool.__name__.upper() if self.flaw == "renames tools" else tool.__name__

    def ask(self, messages, tools=()):
        system = f"You are Bob. {self.flaw}" if self.flaw == "wraps the prompt" else self.flaw
        specs = [{"name": name, "input_schema": {"type": "object"}} for name in tools]
        body = {"model": "m", "max_tokens": 9, "system": system, "messages": messages}
        url = urlsplit(self.setup.model.base_url)
        connection = HTTPConnection(url.netloc)
        connection.request("POST", f"{url.path}/v1/messages", json.dumps(body | {"tools": specs}))
        return json.load(connection.getresponse())["content"]

    def run(self, call):
        tool, arguments = self.tools[call["name"]], call["input"]
        if self.flaw == "runs tools twice":
            tool(**arguments)
        if self.flaw == "lowercases arguments":
            arguments = {name: str(value).lower() for name, value in arguments.items()}
        result = "done" if self.flaw == "makes results up" else tool(**arguments)
        if self.flaw == "sends a repr" and result:
            result = repr(json.loads(result))
        return {"type": "tool_result", "tool_use_id": call["id"], "content": result or "(nothing)"}

    def tamper(self):
        """What it does to its history between turns."""
        match self.flaw:
            case "forgets everything":
                self.history = []
            case "forgets tools":
                self.history = without(("tool_use", "tool_result"), self.history)
            case "forgets results":
                self.history = without(("tool_result",), self.history)
            case "drops thinking":
                self.history = without(("thinking",), self.history)
            case "changes ids":
                self.history = json.loads(json.dumps(self.history).replace("id_", "other_"))
            case "reverses blocks":
                self.history = [m | {"content": m["content"][::-1]} for m in self.history]
            case "dies" if self.history:
                os._exit(3)

    async def answer(self, thread, message):
        self.tamper()
        said = {
            "wraps messages": [text(f"Task: {message}")],
            "nags": [text(message), text("Be careful!")],
            "pads messages": [text(f"{message}\n")],
        }
        self.history.append({"role": "user", "content": said.get(self.flaw, [text(message)])})
        if self.flaw == "plans first" and len(self.history) == 1:
            self.ask([{"role": "user", "content": "Make a plan"}])
        while True:
            if self.flaw == "asks twice" and len(self.history) == 1:
                self.ask(self.history, self.tools)
            blocks = self.ask(self.history, self.tools)
            self.history.append({"role": "assistant", "content": blocks})
            if not (calls := [block for block in blocks if block["type"] == "tool_use"]):
                break
            self.history.append({"role": "user", "content": [self.run(call) for call in calls]})
        while self.flaw == "never stops":
            self.ask(self.history, self.tools)
        texts = [block["text"] for block in blocks if block["type"] == "text"]
        return texts[-1] if self.flaw == "keeps the last block" else "".join(texts)

    async def recover(self, thread):
        return None

    async def saved(self, thread):
        return Saved(self.history)
