"""The sound agent on a Responses stream, which is all that the scenarios ask of this wire."""

import json

from agent import Agent


class OnResponses(Agent):
    def request(self, history):
        body = self.body(history)
        tools = [
            {"type": "function", "name": tool["name"], "parameters": {}} for tool in body["tools"]
        ]
        items = [item for message in history for item in self.outgoing(message["content"][0])]
        body = {"model": body["model"], "instructions": body["system"], "stream": True}
        lines = self.post("/responses", body | {"input": items, "tools": tools}).splitlines()
        output = self.output_in([json.loads(line[5:]) for line in lines if line[:7] == "data: {"])
        blocks = [self.incoming(item) for item in output if item["type"] != "reasoning"]
        blocks[0]["as_sent"] = output
        return {"content": blocks, "stop_reason": "end_turn"}

    def outgoing(self, first):
        if first["type"] == "tool_result":
            result = {"call_id": first["tool_use_id"], "output": first["content"]}
            return [{"type": "function_call_output", **result}]
        return first.get("as_sent") or [{"role": "user", "content": first["text"]}]

    def output_in(self, events):
        for event in events:
            if event["type"] == "response.output_text.delta":
                self.setup.show(event["delta"])
        return events[-1]["response"]["output"]

    def incoming(self, item):
        if item["type"] == "message":
            return {"type": "text", "text": item["content"][0]["text"]}
        arguments = json.loads(item["arguments"])
        return {"type": "tool_use", "id": item["call_id"], "name": item["name"], "input": arguments}
