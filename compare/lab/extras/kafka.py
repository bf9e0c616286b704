"""Sends audit trails to Kafka.

The trail is the outbox. A payment only writes to it, so no broker can delay one. A bookmark moves
only past events that the broker has acknowledged, so a sender that dies repeats and never skips.
"""

import contextlib
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from compare.core.system.files import short_digest, write_whole
from compare.lab.extras.audit import airlines
from compare.shared.airline.database import reading
from compare.shared.errors import InputError

FORMAT = 1
BATCH = 200
_POLL_S = 0.5
Event = dict[str, Any]


class Unacknowledged(Exception):
    """The broker did not take every event. They stay in the trail."""


class Topic:
    def __init__(self, brokers: str, name: str, patience_s: float) -> None:
        if not re.fullmatch(r"[\w.-]{1,249}", name, re.ASCII):
            raise InputError("--topic is no topic name; use letters, digits, `.`, `_` and `-`")
        if not re.fullmatch(r"[\w.:\[\]-]+(, ?[\w.:\[\]-]+)*", brokers):
            raise InputError("--kafka is no list of brokers; write it like localhost:9092")
        try:
            from confluent_kafka import Producer
        except ImportError:
            raise InputError(
                'Kafka needs confluent-kafka; in the clone, run pip install ".[kafka]"'
            ) from None
        self.brokers, self.name = brokers, name
        self._new_producer = partial(
            Producer,
            {
                "bootstrap.servers": brokers,
                "enable.idempotence": True,  # Also waits for all replicas, and keeps the order.
                "message.timeout.ms": int(patience_s * 1000),
                "log_level": 0,
            },
        )
        self._producer = self._new_producer()

    def send(self, events: Sequence[Event]) -> None:
        from confluent_kafka import KafkaException

        errors: list[Any] = []
        refusal = ""
        try:
            for event in events:
                self._producer.produce(
                    self.name,
                    json.dumps({"schema": 1, **event}).encode(),
                    # One key keeps a thread's events in order, on one partition.
                    key=f"{event['impl']}/{event['thread']}".encode(),
                    headers={"event_id": event["event_id"]},
                    on_delivery=lambda error, _: errors.append(error),
                )
            while self._producer.flush(_POLL_S):  # In steps, so that Ctrl-C is heard.
                pass
        except BufferError:
            refusal = "the client's queue is full"
        except KafkaException as error:  # As for a topic that is unknown, or an event too large.
            refusal = error.args[0].str()
        if refusal:
            # After a fatal error a producer refuses everything, so the next try gets a new one.
            self._producer = self._new_producer()
        if cause := refusal or next((error.str() for error in errors if error), ""):
            raise Unacknowledged(f"{self.brokers} did not take the events ({cause})")


class Outbox:
    """One airline's trail, and how much of it a topic has had."""

    def __init__(self, impl: str, file: Path, db: Connection, topic: Topic) -> None:
        self._impl, self._db, self._topic = impl, db, topic
        name = short_digest(f"{topic.brokers} {topic.name}".encode())
        self._bookmark = file.with_name(f"kafka-{name}.json")
        self._sent = self._read_bookmark()

    def drain(self) -> Iterator[int]:
        """Yields the size of each batch that the broker took."""
        while batch := self._after(self._sent, BATCH):
            self._topic.send(batch)
            self._sent = batch[-1]["id"]
            mark = {"format": FORMAT, "id": self._sent, "event_id": batch[-1]["event_id"]}
            write_whole(self._bookmark, json.dumps(mark).encode())
            yield len(batch)

    def _after(self, last: int, most: int) -> list[Event]:
        query = "SELECT * FROM audit WHERE id > ? ORDER BY id LIMIT ?"
        events = []
        for row in self._db.execute(query, (last, most)).fetchall():
            event = {"impl": self._impl, **row, "detail": json.loads(row["detail"])}
            # `id` starts at 1 in every airline. The content, with its time, tells them apart.
            events.append(
                event | {"event_id": f"{short_digest(json.dumps(event).encode())}-{row['id']}"}
            )
        return events

    def _read_bookmark(self) -> int:
        """One that is damaged, or of another trail, counts for nothing: repeats do no harm."""
        with contextlib.suppress(FileNotFoundError, ValueError, LookupError, TypeError):
            mark = json.loads(self._bookmark.read_bytes())
            if mark["format"] > FORMAT:
                raise InputError(f"{self._bookmark} is of a newer release; upgrade compare")
            if self._after(mark["id"] - 1, 1)[0]["event_id"] == mark["event_id"]:
                return int(mark["id"])
        return 0


def forward(
    state: Path, impls: Sequence[str], topic: Topic, tell: Callable[[str], None], *, follow: bool
) -> int:
    """Return how many events were sent. With `follow` it never returns, and outwaits the broker."""
    sent = 0
    outboxes: dict[Path, Outbox] = {}
    with contextlib.ExitStack() as databases:
        while True:
            before = sent
            try:
                for impl, file in airlines(state, impls).items():
                    if file not in outboxes:
                        db = databases.enter_context(reading(file))
                        outboxes[file] = Outbox(impl, file, db, topic)
                    for count in outboxes[file].drain():
                        sent += count
            except Unacknowledged as error:
                if not follow:
                    raise
                tell(f"{error}; trying again")
            if not follow:
                return sent
            if sent > before:
                tell(f"{sent} events sent")
            time.sleep(_POLL_S)
