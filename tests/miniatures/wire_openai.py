"""The sound agent on Chat Completions, with a seam for each habit of other servers."""

import json
import uuid

from agent import Agent, Unavailable

STOPS = {"stop": "end_turn", "tool_calls": "tool_use"}


class OnChatCompletions(Agent):
    def request(self, history):
        body = self.body(history)
        system = {"role": "system", "content": body.pop("system")}
        body["messages"] = [system, *map(self.outgoing, history)]
        body["tools"] = [
            {"type": "function", "function": {"name": tool["name"], "parameters": {}}}
            for tool in body["tools"]
        ]
        text = self.post("/chat/completions", body)
        choice = self.gather(text) if self.stream else self.choice_in(json.loads(text))
        return self.incoming(choice["message"], choice["finish_reason"])

    def outgoing(self, message):
        first = message["content"][0]
        if first["type"] == "tool_result":
            return {
                "role": "tool",
                "tool_call_id": first["tool_use_id"],
                "content": first["content"],
            }
        return first.get("as_sent") or {"role": "user", "content": first["text"]}

    def choice_in(self, body):
        return body["choices"][0]

    def gather(self, text):
        message, calls, finish = {"role": "assistant", "content": ""}, {}, None
        for line in (line[5:] for line in text.splitlines() if line.startswith("data: {")):
            for choice in self.choices_in(json.loads(line)):
                finish = choice["finish_reason"] or finish
                message["content"] += choice["delta"].get("content") or ""
                for piece in choice["delta"].get("tool_calls", []):
                    if (whole := calls.setdefault(self.slot(piece, calls), piece)) is not piece:
                        whole["function"]["arguments"] += piece["function"]["arguments"]
        return {"message": message | {"tool_calls": [*calls.values()]}, "finish_reason": finish}

    def choices_in(self, chunk):
        return chunk["choices"]

    def slot(self, piece, calls):
        return piece.get("id") or list(calls)[-1]

    def incoming(self, message, finish):
        blocks = []
        if text := self.text_in(message["content"] or ""):
            blocks.append({"type": "text", "text": text})
        for call in message.get("tool_calls", []):
            call["id"], function = self.id_of(call), call["function"]
            arguments = self.arguments_in(function)
            function["arguments"] = json.dumps(arguments)
            blocks.append(
                {"type": "tool_use", "id": call["id"], "name": function["name"], "input": arguments}
            )
        blocks[0]["as_sent"] = self.to_send_back(message | {"content": text})
        return {"content": blocks, "stop_reason": STOPS.get(finish, finish)}

    def text_in(self, content):
        if isinstance(content, list):
            return "".join(part["text"] for part in content if part["type"] == "text")
        if "<tool_call>" in content:
            raise Unavailable("a raw call")
        return content

    def id_of(self, call):
        return call["id"] or uuid.uuid4().hex

    def arguments_in(self, function):
        given = function["arguments"]
        return json.loads(given) if isinstance(given, str) else given

    def to_send_back(self, message):
        return {key: value for key, value in message.items() if value}
