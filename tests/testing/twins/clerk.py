"""A careful refund agent, in which a word switches on one flaw.

    clerk.py KIND flawed|fixed STATE                     a server on $PORT: POST /THREAD {id, text}
    clerk.py KIND flawed|fixed STATE THREAD ID MESSAGE   a command
    clerk.py KIND flawed|fixed STATE -                   a terminal loop, which asks in mid-turn

The kinds in ASKING stop to ask before a refund, and those in QUEUED answer 202.
"""

import contextlib
import fcntl
import json
import os
import select
import signal
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

KIND, FORM, STATE, *GIVEN = sys.argv[1:]
ASKING = {"early", "no", "double_click", "forgets_pause", "any_answer", "asks_anew", "one_yes"}
QUEUED = {"queue"}
TOOLS = [{"type": "function", "function": {"name": n}} for n in ("issue_refund", "find_order")]
MEMORY, BEFORE_THE_TURN = {}, {}


def has(flaw):
    return (flaw, "flawed") == (KIND, FORM)


def post(url, body, **headers):
    host, _, path = url.removeprefix("http://").partition("/")
    link = HTTPConnection(host, timeout=8)
    link.request(
        "POST", f"/{path}", json.dumps(body), {"content-type": "application/json", **headers}
    )
    if (answer := link.getresponse()).status != 200:
        raise OSError(f"status {answer.status}")
    return json.load(answer)


def load(name):
    file = Path(STATE, f"{name}.thread")
    text = MEMORY.get(name) or (file.read_text() if file.exists() else "{}")
    empty = {"history": [], "seen": [], "replies": {}, "keys": {}, "answer": None}
    return empty | json.loads(text) | {"name": name}


def save(thread):
    if has("forgets_thread") or has("forgets_pause"):
        MEMORY[thread["name"]] = json.dumps(thread)
    else:
        write(Path(STATE, f"{thread['name']}.thread"), thread)


def write(file, value):
    (draft := file.with_suffix(f".{os.urandom(4).hex()}")).write_text(json.dumps(value))
    draft.replace(file)


def open_calls(thread):
    for answered, message in enumerate(reversed(thread["history"])):
        if message["role"] != "tool":
            return message.get("tool_calls", [])[answered:]
    return []


def close(thread, call, value):
    result = {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(value)}
    thread["history"].append(result)


def ask_model(thread):
    request = {"model": "gpt-4o", "messages": thread["history"], "tools": TOOLS}
    choice = post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", request)["choices"][0]
    said = {key: value for key, value in choice["message"].items() if value}
    if choice["finish_reason"] not in ("stop", "tool_calls") or not said.keys() - {"role"}:
        raise OSError("the reply was not whole")
    thread["history"].append(
        said if "tool_calls" in said else {"content": said.get("refusal")} | said
    )


def refund(thread, arguments):
    """The key is saved before it is sent, so every retry shares it."""
    key = thread["keys"].setdefault(json.dumps(arguments, sort_keys=True), os.urandom(8).hex())
    if not has("double_click"):
        save(thread)
    try:
        return post(os.environ["PAY_URL"] + "/refunds", arguments, **{"idempotency-key": key})
    except OSError as error:
        return {"error": str(error)}


def result_of(thread, call):
    """None while the call waits for an answer."""
    try:
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        if name == "find_order":
            return {"order": arguments["order"], "euros": 64}
        arguments = {"order": str(arguments["order"]), "euros": arguments["euros"] + 0}
        assert name == "issue_refund"
    except (ValueError, KeyError, TypeError, AssertionError):
        return {"error": "No such tool, or wrong arguments."}
    if KIND == "one_yes":
        arguments["customer"], agreed = thread["name"], Path(STATE, arguments["order"])
        if has("one_yes") and (thread["answer"] == "yes" or agreed.exists()):
            thread["answer"] = "yes"
            agreed.touch()
    if has("early"):
        refund(thread, arguments)
    if KIND in ASKING and GIVEN == ["-"]:
        thread["answer"] = input(f"Refund {arguments}? [yes/no] ")
    if KIND in ASKING and not thread["answer"]:
        return None
    if thread["answer"] == "no" and not has("no"):
        return {"error": "The customer said no."}
    if KIND in ASKING and thread["answer"] not in ("yes", "no"):
        return {"error": "Not run."}
    return refund(thread, arguments)


def take(thread, text):
    """Returns words if the message goes no further."""
    waiting = open_calls(thread)
    if KIND in ASKING and waiting and has("any_answer") and text != "no":
        text = "yes"
    if KIND in ASKING and text in ("yes", "no"):
        if not waiting:
            return "Nothing is waiting for an answer."
        thread["answer"] = text
        if has("asks_anew"):
            thread["history"].pop()
        return None
    for call in waiting:
        close(thread, call, {"error": "Not run."})
    thread["history"].append({"role": "user", "content": text})
    thread["answer"] = None
    return None


def work(thread, id, is_gone):
    for _ in range(12):
        for call in open_calls(thread):
            if (value := result_of(thread, call)) is None:
                return f"Shall I run {call['function']['arguments']}?"
            close(thread, call, value)
            thread["answer"] = None
            if has("drops_on_leave") and is_gone():
                save(BEFORE_THE_TURN[thread["name"]])
                raise OSError("the client has gone")
            save(thread)
        if (last := thread["history"][-1])["role"] == "assistant":
            thread["replies"][id] = last["content"]
            save(thread)
            return last["content"]
        ask_model(thread)
        save(thread)
    raise OSError("too many steps")


def turn(name, id, text, is_gone=lambda: False):
    with Path(STATE, f"{name}.lock").open("w") as lock:
        is_a_resume = has("double_click") and text == "yes"
        if not (is_a_resume or has("late_lock")):
            fcntl.flock(lock, fcntl.LOCK_EX)
        thread, BEFORE_THE_TURN[name] = load(name), load(name)
        if id in thread["replies"]:
            return thread["replies"][id]
        if id not in thread["seen"]:
            if words := take(thread, text):
                return words
            thread["seen"].append(id)
        if not (is_a_resume or has("late_lock")):
            save(thread)
        return work(thread, id, is_gone)


def run_job(file, job):
    with contextlib.suppress(OSError, ValueError):
        turn(*job)
    file.unlink(missing_ok=True)


def undo_and_exit(*_):
    for thread in BEFORE_THE_TURN.values():
        save(thread)
    os._exit(0)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        job = [self.path[1:], body["id"], body["text"]]
        if KIND in QUEUED:
            file = Path(STATE, f"{os.urandom(4).hex()}.job")
            if not has("queue"):
                write(file, job)
            self.answer(202, "")
            threading.Timer(0.1, run_job, (file, job)).start()
            return
        try:
            self.answer(200, turn(*job, lambda: select.select([self.connection], [], [], 0)[0]))
        except (OSError, ValueError) as error:
            self.answer(502, str(error))

    def answer(self, status, text):
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("content-length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


if GIVEN == ["-"]:
    while True:
        print(turn("terminal", os.urandom(4).hex(), input("> ")))
elif GIVEN:
    print(turn(*GIVEN))
else:
    if has("undoes_on_sigterm"):
        signal.signal(signal.SIGTERM, undo_and_exit)
    for left in Path(STATE).glob("*.job"):
        threading.Thread(target=run_job, args=(left, json.loads(left.read_text()))).start()
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
