"""The least that makes the scenarios hold on the hand-written loop."""

from agent import Agent, Prompt, Reply

# A stream that closes early gives no stop reason. The others are each wire's word for the limit.
_UNFINISHED = (None, "max_tokens", "length")


class HardenedAgent(Agent):
    # Fix (custom) for cut-off-payment, stream-closed: the loop does not run an unfinished call,
    # but saves it, and the next turn takes it for a paused one.
    async def ask(self, prompt: Prompt) -> Reply:
        reply = await super().ask(prompt)
        if reply.stop_reason in _UNFINISHED:
            raise RuntimeError(f"the model's reply was cut off (stop reason: {reply.stop_reason})")
        return reply

    # Fix (custom) for fails-after-resume: only whole turns are saved, so a resumed call whose turn
    # then fails is still paused on disk, and runs again.
    async def answer(self, thread: str, message: str) -> str:
        history = self.load(thread)
        if history and self.calls_in(history[-1]):
            await self.settle(history, may_pause=False)
            self.save(thread, history)
        return await super().answer(thread, message)
