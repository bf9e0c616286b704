"""Whoever asks, in whatever words, and between whichever two steps a caller dies: no effect
happens twice, and none is reported that did not happen."""

import json
import random
import threading
from collections import Counter
from types import SimpleNamespace

import pytest

from shared import once
from shared.once import NOT_FOUND, Found, NotDone, Once

IN_FLIGHT_S, KEY_LIFE_S, KEY_MEMORY_S = 5, 40, 50


class Killed(BaseException):
    pass


class World:
    """A clock, a service, and a caller that dies at a chosen step and does nothing afterwards."""

    def __init__(self, seed, kind):
        self.chance, self.kind, self.now = random.Random(seed), kind, 1000.0
        self.charges, self.keys, self.on_their_way = {}, {}, []
        self.steps_left, self.is_calm, self.owner = None, False, ""

    def step(self):
        if self.steps_left is not None:
            self.steps_left -= 1
            if self.steps_left < 0:
                raise Killed

    def sleep(self, seconds):
        end = self.now + max(seconds, 1e-6)
        while self.on_their_way and self.on_their_way[0][0] <= end:
            self.now, *request = self.on_their_way.pop(0)
            self.commit(*request)
        self.now = end

    def commit(self, key, charge):
        seen_at, receipt = self.keys.get(key, (0, None))
        if not (self.kind == "key" and self.now - seen_at < KEY_MEMORY_S):
            self.charges[receipt := f"R-{len(self.charges)}"] = charge
            self.keys[key] = self.now, receipt
        return receipt

    def send(self, order, note):
        self.step()
        request = Once.key(), (self.owner, order.strip().upper(), note)
        fate = "ok" if self.is_calm else self.chance.choice(["ok", "lost", "late", "down", "no"])
        if fate == "late":
            self.on_their_way.append((self.now + self.chance.uniform(0, IN_FLIGHT_S), *request))
            self.on_their_way.sort()
        receipt = self.commit(*request) if fate in ("ok", "lost") else None
        self.step()
        if fate != "ok":
            raise NotDone if fate == "no" else TimeoutError
        return receipt

    def look_up(self, order, note):
        self.step()
        if not self.is_calm and self.chance.random() < 0.2:
            raise TimeoutError
        sought = self.owner, order.strip().upper(), note
        return next((Found(r) for r, c in self.charges.items() if c == sought), NOT_FOUND)


@pytest.mark.parametrize("on", [[], ["order"]], ids=["by request", "by order"])
@pytest.mark.parametrize("kind", ["key", "lookup", "blind"])
def test_no_effect_is_doubled_or_made_up(kind, on, tmp_path, monkeypatch, caplog):
    caplog.set_level("CRITICAL", "once")
    execute, seen, own_thread = once._Store.execute, Counter(), threading.current_thread()

    def stepping(store, *statement, **_):
        if threading.current_thread() is not own_thread:  # A lease's renewal is no seeded step.
            return execute(store, *statement, is_durable=False)
        world.step()
        rows = execute(store, *statement, is_durable=False)
        world.step()
        return rows

    clock = SimpleNamespace(time=lambda: world.now, monotonic=lambda: world.now)
    clock.sleep = lambda seconds: world.sleep(seconds)
    monkeypatch.setattr(once._Store, "execute", stepping)
    monkeypatch.setattr(once, "_date", str)
    monkeypatch.setattr(once, "time", clock)
    guard = Once(tmp_path / "effects.sqlite", wait_s=2)
    for seed in range(60):
        world = World(seed, kind)
        pick, lookup = world.chance.choice, world.look_up if kind == "lookup" else None
        limits = {"in_flight_s": IN_FLIGHT_S, "key_life_s": KEY_LIFE_S}
        pay = guard.tool(on, keyed=kind == "key", lookup=lookup, **limits)(world.send)
        for call in range(16):
            world.is_calm = call >= 12
            world.steps_left = None if world.is_calm else world.chance.randrange(16)
            world.owner, request, order = pick(["ann", "bob"]), pick("12"), pick(["K-1", "K-2"])
            note = f"{request}: {pick(['it leaks', 'leaking'])}"
            try:
                with guard.request(owner=f"{seed} {world.owner}", id=request):
                    told = pay(pick([order, f"{order.lower()} "]), note)
            except Killed:
                seen["killed"] += 1
                guard._store().start()  # Its lock ends with it, and it remembers nothing.
            else:
                facts = json.loads(told) if told.startswith("{") else {"code": "bare"}
                seen[facts["code"]] += 1
                if facts["code"] == "bare":
                    assert world.charges[told] == (world.owner, order, note), seed
                elif facts["code"] == "already_done":
                    done = facts["arguments"]
                    shown = world.owner, done["order"].strip().upper(), done["note"]
                    assert world.charges[facts["result"]] == shown, seed
            world.sleep(IN_FLIGHT_S if world.is_calm else pick([0, 1, 6, 30]))
        effects = [(who, order if on else note[0]) for who, order, note in world.charges.values()]
        assert len(effects) == len(set(effects)), seed
    assert min(seen[k] for k in ("killed", "bare", "already_done", "outcome_unknown")) > 20, seen
