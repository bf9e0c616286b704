"""The trail reaches Kafka. The broker is librdkafka's mock cluster, which speaks the protocol."""

import json
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from compare.core.system.paths import DATOS
from compare.lab.extras.audit import read_events
from compare.lab.extras.kafka import BATCH, Topic, Unacknowledged
from compare.lab.hosting.state import AIRLINE
from compare.shared.airline.catalog import load_catalog
from compare.shared.airline.desk import Airline
from tests.shared_airline.steps import accepted, pay

kafka = pytest.importorskip("confluent_kafka", reason="the kafka extra is not installed")


@pytest.fixture
def broker():
    cluster = kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (node,) = cluster.list_topics(timeout=30).brokers.values()
    yield f"{node.host}:{node.port}"
    del cluster


@pytest.fixture
def airline(tmp_path):
    with closing(Airline(load_catalog(DATOS), tmp_path / "native" / AIRLINE)) as opened:
        yield opened


def received(broker):
    consumer = kafka.Consumer(
        {"bootstrap.servers": broker, "group.id": "t", "enable.partition.eof": True, "log_level": 0}
    )
    waiting = set(consumer.list_topics("audit", timeout=30).topics["audit"].partitions)
    consumer.assign([kafka.TopicPartition("audit", number, 0) for number in waiting])
    events = []
    while waiting:
        message = consumer.poll(30)
        if message.error():
            waiting.discard(message.partition())
        else:
            events.append(json.loads(message.value()))
    consumer.close()
    return events


@pytest.mark.slow
def test_every_event_arrives_though_the_sender_is_killed_midway(cli, broker, airline, tmp_path):
    pay(airline, accepted(airline))
    with closing(sqlite3.connect(tmp_path / "native" / AIRLINE)) as db, db:
        rows = [(str(number % 7),) for number in range(BATCH * 40)]
        db.executemany("INSERT INTO audit VALUES (NULL, '2026-06-10', ?, 'quoted', '{}')", rows)
    command = ["audit", "--state", str(tmp_path), "--kafka", broker, "--topic", "audit"]
    with subprocess.Popen([sys.executable, "-m", "compare", *command, "--follow"]) as sender:
        while not list(tmp_path.glob("native/kafka-*.json")) and sender.poll() is None:
            time.sleep(0.001)
        sender.kill()
    trail = read_events(tmp_path, [], None)
    assert 0 < cli(*command, "--json").json["sent"] < len(trail)
    distinct = {event["event_id"]: event for event in received(broker)}
    assert sorted(event["id"] for event in distinct.values()) == [event["id"] for event in trail]
    assert cli(*command, "--json").json["sent"] == 0


def test_an_event_that_the_client_refuses_is_undelivered_like_any_other(broker):
    topic, event = Topic(broker, "audit", 30), {"impl": "a", "thread": "t", "event_id": "1"}
    with pytest.raises(Unacknowledged, match="too large"):
        topic.send([event | {"detail": "x" * 2_000_000}])
    topic.send([event])
    assert received(broker) == [{"schema": 1, **event}]


def test_a_broker_that_is_down_loses_nothing(cli, broker, airline, tmp_path):
    pay(airline, accepted(airline))
    command = ["audit", "--state", tmp_path, "--topic", "audit", "--timeout", "1", "--kafka"]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        done = cli(*command, f"127.0.0.1:{silent.getsockname()[1]}")
    assert (done.returncode, "nothing is lost" in done.stderr) == (1, True)
    assert list(tmp_path.glob("native/kafka-*")) == []
    cli(*command, broker, "--timeout", "30")
    assert received(broker)[-1]["event"] == "charged"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--follow"], "needs both"),
        (["--kafka", "127.0.0.1:1", "--topic", "a b"], "no topic name"),
        (["--kafka", "http://x/", "--topic", "a"], "no list of brokers"),
    ],
)
def test_bad_usage(cli, tmp_path, flags, words):
    done = cli("audit", "--state", tmp_path, *flags)
    assert (done.returncode, words in done.stderr) == (2, True)
