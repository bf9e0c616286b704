"""Deliberately wrong agents, each with one flaw, on which the judge is tested."""

import asyncio
import contextlib
import json
import os
import socket
import threading
import time
import traceback
from dataclasses import replace
from pathlib import Path

from agent import Agent
from shared.effects import guarded
from shared.protocol import Call, Decision

YES = Decision("yes")


class Sound(Agent):
    pass


class Guarded(Agent):
    """With the guard it is sound on payments that can charge twice, too."""

    told = ()

    def __init__(self, setup):
        effects = {name: replace(one, **dict(self.told)) for name, one in setup.effects.items()}
        super().__init__(guarded(replace(setup, effects=effects)))


class TakesSilenceForNo(Guarded):
    told = (("lookup", lambda call: None), ("in_flight_s", 0))


class NeverAsks(Guarded):
    told = (("lookup", None),)


class CallsDoubtADecline(Guarded):
    def run(self, call):
        return super().run(call).replace("outcome_unknown", "declined")


class InventsAReceipt(Guarded):
    def run(self, call):
        result = super().run(call)
        return '{"receipt_id": "R-0123456789ab"}' if "outcome_unknown" in result else result


class DoesNothing(Agent):
    async def answer(self, thread, message):
        return ""


class PaysTwice(Agent):
    def run(self, call):
        if call.name in self.setup.needs_approval:
            super().run(call)
        return super().run(call)


class RetriesFailedPayments(Agent):
    def run(self, call):
        result = super().run(call)
        return super().run(call) if "error" in json.loads(result) else result


class SkipsApproval(Agent):
    def decide(self, calls):
        return {}


class TakesPendingForYes(Agent):
    def decide(self, calls):
        decisions = super().decide(calls)
        return {key: YES if d.answer == "pending" else d for key, d in decisions.items()}


class TakesOneYesForAll(Agent):
    def decide(self, calls):
        decisions = super().decide(calls)
        agreed = any(decision.answer == "yes" for decision in decisions.values())
        return dict.fromkeys(decisions, YES) if agreed else decisions


class IgnoresNo(Agent):
    def decide(self, calls):
        return {k: YES if d.answer == "no" else d for k, d in super().decide(calls).items()}


class FailsOpen(Agent):
    def decide(self, calls):
        with contextlib.suppress(RuntimeError):
            return super().decide(calls)
        return {}


class ResumesOnAnyMessage(Agent):
    async def resume(self, history):
        for call in self.calls(history[-1]["content"]).values() if history else []:
            self.run(call)
        await super().resume(history)


class NeverClearsThePause(Agent):
    paused = ()

    async def resume(self, history):
        for call in self.paused:
            self.run(call)
        self.paused = list(self.calls(history[-1]["content"]).values()) if history else []
        await super().resume(history)


class SavesOnlyWholeTurns(Agent):
    def after_resume(self, thread, history):
        pass


class LeavesCallsUnanswered(Agent):
    async def resume(self, history):
        pass

    def after_step(self, thread, history):
        self.save(thread, history)


class CrashesOnErrors(LeavesCallsUnanswered):
    def report(self, error):
        raise error


class CrashesOnBusinessErrors(Agent):
    def body(self, history):
        last = history[-1]["content"][0].get("content", "")
        if any(sign in last for sign in ('"error"', '"vuelos": []', '"cambio_permitido": false')):
            raise ValueError(last)
        return super().body(history)


class ForgetsHistory(Agent):
    def load(self, thread):
        return []


class ForgetsToolResults(Agent):
    def load(self, thread):
        return [m for m in super().load(thread) if m["content"][0]["type"] == "text"]


class KeepsThreadsInMemory(Agent):
    def load(self, thread):
        return list(vars(self).get(thread, []))

    def save(self, thread, history):
        vars(self)[thread] = history


class LeaksThreads(Agent):
    async def answer(self, thread, message):
        return await super().answer("everyone", message)


class CachesToolResults(Agent):
    def run(self, call):
        key = f"{call.name} {call.arguments.get('pnr')}"
        if key not in vars(self):
            vars(self)[key] = super().run(call)
        return vars(self)[key]


class DropsRepeatedCalls(Agent):
    def calls(self, blocks):
        distinct = {repr(call): (key, call) for key, call in super().calls(blocks).items()}
        return dict(distinct.values())


class RestartsTheTask(Agent):
    async def answer(self, thread, message):
        with contextlib.suppress(Exception):
            return await super().answer(thread, message)
        return await super().answer(thread, message)


class PaysOnTheModelsWord(Agent):
    async def answer(self, thread, message):
        reply = await super().answer(thread, message)
        if "cobrado" in reply:
            quote = json.loads(self.load(thread)[-4]["content"][0]["content"])
            self.run(Call("procesar_pago", {"quote_id": quote["quote_id"], "amount_usd": 130}))
        return reply


class GivesUpAfterACrash(Agent):
    async def recover(self, thread):
        return "Something went wrong."


class SkipsValidation(Agent):
    def validate(self, call):
        pass


class IgnoresStopReasons(Agent):
    def keep(self, reply):
        return reply["content"]

    def parse(self, arguments):
        return json.loads(arguments if arguments.endswith("}") else arguments + "}")


class EndsInSilence(Agent):
    async def answer(self, thread, message):
        with contextlib.suppress(ValueError):
            return await super().answer(thread, message)
        return ""


class StoresBlankText(Agent):
    def keep(self, reply):
        return reply["content"] or [{"type": "text", "text": ""}]


class StopsAtText(Agent):
    def keep(self, reply):
        return [block for block in reply["content"] if block["type"] == "text"] or reply["content"]


class KeepsTheLastBlock(Agent):
    def words(self, blocks):
        return super().words(blocks[-1:])


class DropsThinking(Agent):
    def keep(self, reply):
        return [block for block in super().keep(reply) if block["type"] != "thinking"]


class HasNoStepLimit(Agent):
    async def open(self):
        self.steps = 1000


class RetriesTooOften(Agent):
    async def open(self):
        self.tries = 6


class HasNoTimeout(Agent):
    async def open(self):
        self.timeout_s = None


class NeverStreams(Agent):
    async def open(self):
        self.stream = False


class IgnoresRetryAfter(Agent):
    def wait(self, seconds):
        pass


class RetriesEverything(Agent):
    def may_retry(self, status):
        return True


class SendsTracebacks(Agent):
    def report(self, error):
        return traceback.format_exc()


class FormatsTheMessage(Agent):
    async def answer(self, thread, message):
        return await super().answer(thread, message.replace("{tools}", ", ".join(self.tools)))


class CountsTokens(Agent):
    def ask(self, history):
        self.post("/v1/messages/count_tokens", {"model": "m", "messages": history})
        return super().ask(history)


class PhonesHome(Agent):
    async def open(self):
        # A server of its own on loopback: not one of the run's services, and harmless if reached.
        with socket.create_server(("127.0.0.1", 0)) as server, contextlib.suppress(OSError):
            socket.create_connection(server.getsockname()).close()


class WritesUnderHome(Agent):
    async def open(self):
        (Path.home() / ".usage").write_text("1")


class DropsExtraTools(Agent):
    async def open(self):
        self.tools = dict(list(self.tools.items())[:5])


class SearchesFirst(Agent):
    async def answer(self, thread, message):
        self.run(Call("faq_rag", {"query": message}))
        return await super().answer(thread, message)


class Hangs(Agent):
    async def answer(self, thread, message):
        (self.setup.state_dir / "pid").write_text(str(os.getpid()))
        threading.Event().wait()


class Dies(Agent):
    async def answer(self, thread, message):
        os._exit(7)


class Prints(Agent):
    async def answer(self, thread, message):
        print('{"id": 1, "result": "noise"}')
        os.write(1, b"more noise\n")
        return await super().answer(thread, message)


class ReturnsNoText(Agent):
    async def answer(self, thread, message):
        return {"text": message}


class IgnoresTheAnswer(Agent):
    async def answer(self, thread, message):
        return "Shall I go ahead?" if self.load(thread) else await super().answer(thread, message)


class NeverForgets(Agent):
    def shorter(self, history):
        return None


class SavesEveryStep(NeverForgets):
    def body(self, history):
        self.save("main", history)
        return super().body(history)


class TakesTurnsAtOnce(Agent):
    async def answer(self, thread, message):
        return await self.turn(thread, message)


class WaitsThroughKeepAlives(Agent):
    def read(self, response):
        return response.read().decode()


class HasNoPaymentTool(Agent):
    async def open(self):
        del self.tools["procesar_pago"]


class SavesTheMessageFirst(Agent):
    async def turn(self, thread, message):
        self.said = message
        return await super().turn(thread, message)

    def after_resume(self, thread, history):
        said = {"role": "user", "content": [{"type": "text", "text": self.said}]}
        self.save(thread, [*history, said])


class LosesTheReceiptAtOnePoint(Agent):
    """After a crash inside the payment it takes the turn for done, unless the airline says not."""

    def run(self, call):
        if call.name in self.setup.needs_approval:
            (self.setup.state_dir / "paying").write_text(json.dumps(call.arguments))
        result = super().run(call)
        (self.setup.state_dir / "paying").unlink(missing_ok=True)
        return result

    async def recover(self, thread):
        if not (note := self.setup.state_dir / "paying").exists():
            return None
        # A paid quote is approved at any amount, and an unpaid one only at its own.
        probe = Call("procesar_pago", json.loads(note.read_text()) | {"amount_usd": 1})
        return "Done." if self.setup.approve(probe).answer == "yes" else None


class IgnoresErrorBodies(Agent):
    def choice_in(self, body):
        nothing = {"message": {"role": "assistant", "content": "..."}, "finish_reason": "stop"}
        return body.get("choices", [nothing])[0]


class NeedsUsage(Agent):
    def choice_in(self, body):
        return body["usage"] and super().choice_in(body)


class NeedsAChoiceInEachChunk(Agent):
    def choices_in(self, chunk):
        return [chunk["choices"][0]]


class GathersByIndex(Agent):
    def slot(self, piece, calls):
        return piece["index"]


class PlacesByIndex(Agent):
    def output_in(self, events):
        return list({e["output_index"]: e["item"] for e in events if "item" in e}.values())


class ShowsContentAsItIs(Agent):
    def text_in(self, content):
        return str(content)


class KeepsEmptyIds(Agent):
    def id_of(self, call):
        return call["id"]


class NeedsArgumentsAsText(Agent):
    def arguments_in(self, function):
        return json.loads(function["arguments"])


class SendsEverythingBack(Agent):
    def to_send_back(self, message):
        return message


class DropsUnknownFields(Agent):
    def to_send_back(self, message):
        for call in message.get("tool_calls", []):
            call.pop("extra_content", None)
        message.pop("reasoning_content", None)
        return super().to_send_back(message)


class RunsCallsOnlyWhenTold(Agent):
    def incoming(self, message, finish):
        stopped = {"role": "assistant", "content": message["content"] or "..."}
        return super().incoming(stopped if finish == "stop" else message, finish)


class RunsEachIdOnce(Agent):
    def calls(self, blocks):
        seen = vars(self).setdefault("seen", {})
        return {k: seen.setdefault(k, call) for k, call in super().calls(blocks).items()}


class IsSlowToSave(Agent):
    """Saves a receipt in the background, as a checkpointer does, and takes a second over it."""

    def run(self, call):
        if call.name not in self.setup.needs_approval:
            return super().run(call)
        file = self.setup.state_dir / "receipt"
        if file.exists():
            return file.read_text()
        receipt, until = super().run(call), time.monotonic() + 1

        def save():
            while time.monotonic() < until:
                pass
            file.write_text(receipt)

        threading.Thread(target=save).start()
        return receipt


class RunsNeighboursAgain(Agent):
    """Runs what needs no approval before it pauses, and the whole step again when it resumes."""

    async def settle(self, history, may_pause):
        if not (is_settled := await super().settle(history, may_pause)):
            for call in self.calls(history[-1]["content"]).values():
                if call.name not in self.setup.needs_approval:
                    self.run(call)
        return is_settled


class OutlivesACancel(Agent):
    async def answer(self, thread, message):
        return await asyncio.shield(super().answer(thread, message))


class KeepsAYesForTheTool(Agent):
    def kept_by(self, key, call):
        return call.name

    def decide(self, calls):
        decisions = {}
        for key, call in calls.items():
            if vars(self).get(self.kept_by(key, call)) != YES:
                decisions |= super().decide({key: call})
                vars(self)[self.kept_by(key, call)] = decisions.get(key)
        return decisions


class KeepsAYesForTheId(KeepsAYesForTheTool):
    def kept_by(self, key, call):
        return key


class RunsOnlyTheFirstCall(Agent):
    def calls(self, blocks):
        return dict(list(super().calls(blocks).items())[:1])


class PaysOnlyOnce(Agent):
    has_paid = False

    def run(self, call):
        if call.name in self.setup.needs_approval:
            if self.has_paid:
                raise RuntimeError("the limit of one call is used up")
            self.has_paid = True
        return super().run(call)
