"""A program that is forked from a warm parent acts as one that starts cold, or else starts cold."""

import asyncio
import contextlib
import json
import os
import shlex
import shutil
import sys
import venv

import psutil
import pytest

from compare.core.processes.parallel import Room, cores
from compare.core.system.loopback import listen
from compare.testing.programs import seccomp
from tests.testing.samples import HERE, ONE_TURN, swept
from tests.testing.test_planted_bugs import BUGS, SIX

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
FAULT = "repeat_call@issue_refund"
COLD = "Each run starts cold"
PROGRAM = """
import atexit, json, os, runpy, socket, sys
{before}
import library
def note(**what):
    with open("log", "a") as log:
        print(json.dumps(what), file=log)
note(is_forked=library.PID != os.getpid())
{after}
runpy.run_path({agent!r}, run_name="__main__")
"""


class Home:
    """A user's folder, and an environment with one library."""

    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "env", symlinks=True)
        [self.packages] = folder.glob("env/lib/*/site-packages")
        self.python = shlex.quote(str(folder / "env/bin/python"))

    def write(self, library="", before="", after="", agent="bot.py"):
        (self.packages / "library.py").write_text(f"import os\nPID = os.getpid()\n{library}")
        text = PROGRAM.format(before=before, after=after, agent=str(HERE / agent))
        (self.folder / "program.py").write_text(text)

    async def sweep(self, *faults, launch="{python} program.py", **more):
        run = launch.replace("{python}", self.python) + " {state} sound {message}"
        count = f"{self.python} -S {shlex.quote(str(HERE / 'bot.py'))} {{state}} sound --count"
        faults = faults or [FAULT]
        return await swept(run, *faults, file=ONE_TURN, counts=[count], folder=self.folder, **more)

    def noted(self, name):
        rows = map(json.loads, (self.folder / "log").read_text().splitlines())
        return [row[name] for row in rows if name in row]


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.mark.parametrize(
    "launch",
    [
        "{python} program.py",
        "env A=b {python} -u -m program",
        "./script",
        pytest.param("uv run --no-project --python {python} program.py", marks=pytest.mark.slow),
    ],
)
async def test_only_the_first_run_starts_cold(home, launch, monkeypatch):
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin", prepend=":")
    home.write()
    script = home.folder / "script"
    script.write_text(f"#!{home.folder}/env/bin/python\nimport program")
    script.chmod(0o700)
    await home.sweep(launch=launch)
    assert home.noted("is_forked") == [False, True, True]


async def test_a_fork_has_its_own_surroundings_and_ends_as_usual(home, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-a-real-key-0123456789")
    home.write(
        library="import random\nURL = os.environ['OPENAI_BASE_URL']\ndice = random.Random()\n"
        "fixed = random.Random(1)",
        after="note(url=library.URL == os.environ['OPENAI_BASE_URL'])\n"
        "note(key=os.environ['SHOP_API_KEY'], dice=library.dice.random())\n"
        "note(fixed=library.fixed.random(), names=sorted(os.environ), path=sys.path)\n"
        "atexit.register(note, left=True)\n"
        "library.kept = open('unflushed', 'a'); library.kept.write('.')",
    )
    await home.sweep()
    assert home.noted("is_forked") == [False, True, True]
    assert home.noted("url") == home.noted("left") == [True] * 3
    assert all(key.endswith("not-a-key") for key in home.noted("key"))
    assert len(set(home.noted("dice"))) == 3
    for name in ("fixed", "names", "path"):
        assert home.noted(name) == home.noted(name)[:1] * 3
    assert (home.folder / "unflushed").read_text() == "..."


@pytest.mark.parametrize("has_library", [True, False])
async def test_a_count_in_python_is_forked_if_the_program_is(home, monkeypatch, has_library):
    monkeypatch.setenv("SHOP_API_KEY", "sk-a-real-key-0123456789")
    home.write()
    (home.folder / "count.py").write_text(
        "import json, os, runpy\n"
        f"seen = dict(is_cold=os.getppid() == {os.getpid()}, key=os.environ['SHOP_API_KEY'])\n"
        "with open('log', 'a') as log: print(json.dumps(seen), file=log)\n"
        f"runpy.run_path({str(HERE / 'bot.py')!r}, run_name='__main__')"
    )
    program = "program.py" if has_library else shlex.quote(str(HERE / "bot.py"))
    runs = await swept(
        f"{home.python} {program} {{state}} sound {{message}}",
        FAULT,
        file=ONE_TURN,
        counts=[f"{home.python} count.py {{state}} sound --count"],
        folder=home.folder,
    )
    assert runs[FAULT]["effects"] >= 1
    assert (home.noted("is_cold")[0], home.noted("is_cold")[-1]) == (True, not has_library)
    assert set(home.noted("key")) == {"sk-a-real-key-0123456789"}


async def test_what_an_sdk_works_out_of_its_own_types_is_done_ahead_and_nothing_else(home):
    cached = "import functools, os\n@functools.cache\ndef by(*_, **__): return os.getpid()\n"
    (sdk := home.packages / "sdk").mkdir()
    (sdk / "__init__.py").write_text("from . import _base_client, _models")
    (sdk / "_base_client.py").write_text(cached)
    alias = "import typing\nclass Tag: pass\nTagged = typing.Annotated[int, Tag()]"
    (sdk / "_models.py").write_text(cached + alias)
    (home.folder / "mine.py").write_text("import os\nPID = os.getpid()\nclass Order: pass")
    home.write(
        library="import sdk",
        after="import mine, sdk\nby = sdk._models.by\n"
        "pids = by(list[sdk._models.Tagged], deep=True), by(mine.Order), sdk._base_client.by(int)\n"
        "note(is_ahead=[pid != os.getpid() for pid in (*pids, mine.PID)])",
    )
    await home.sweep()
    assert home.noted("is_ahead") == [[False] * 4, *[[True, False, False, False]] * 2]


async def test_the_programs_finalizers_run_in_a_fork(home):
    finalizer = "def __del__(self, log=open('last', 'ab', 0)): log.write(b'.')"
    home.write(after=f"class Last:\n  {finalizer}\nlast = Last()")
    await home.sweep()
    assert (home.folder / "last").read_text() == "..."


@pytest.mark.parametrize("end", ["", "sys.exit()"])
async def test_what_a_library_saves_as_it_is_freed_is_saved(home, end):
    home.write(
        library="class Store:\n  def __del__(self, log=open): log('last', 'ab', 0).write(b'.')",
        after="store = library.Store()",
    )
    with (home.folder / "program.py").open("a") as program:
        program.write(end)
    await home.sweep()
    assert home.noted("is_forked") == [False, True, True]
    assert (home.folder / "last").read_text() == "..."


async def test_a_fork_has_its_exit_code(home):
    home.write()
    with (home.folder / "program.py").open("a") as program:
        program.write("if len(open('log').readlines()) > 2: raise SystemExit(3)")
    events = (await home.sweep())[FAULT]["evidence"]
    assert next(e["error"] for e in events if e["kind"] == "replied").startswith("exit code 3")


async def test_a_fork_is_fenced(home, monkeypatch):
    if not seccomp.is_available():
        pytest.skip("this system has no fence")
    with listen(0) as gateway:  # The user's own gateway to a model is closed to a test.
        port = gateway.getsockname()[1]
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{port}")
        home.write(after=f"note(error=socket.socket().connect_ex(('127.0.0.1', {port})))")
        runs = await home.sweep()
    assert home.noted("is_forked") == [False, True, True]
    assert home.noted("error") == [101] * 3
    assert runs[FAULT]["blocked"] == [f"127.0.0.1:{port}"]


async def test_a_fork_trusts_the_tests_authority(home, shop):
    home.write(
        library="import ssl, urllib.request",
        after="trust = library.ssl.create_default_context(cafile=os.environ['SSL_CERT_FILE'])\n"
        "try: library.urllib.request.urlopen('https://pay.example/', context=trust)\n"
        "except library.urllib.error.HTTPError: pass\nnote(has_shaken_hands=True)",
        agent="refunder.py",
    )
    run = f"{home.python} program.py {{state}} sound {{id}} {{message}}"
    services = [f"PAY_URL={shop.url}", f"pay.example={shop.url}"]
    await swept(run, FAULT, file=ONE_TURN, services=services, folder=home.folder)
    assert home.noted("is_forked") == [False, True, True]
    assert home.noted("has_shaken_hands") == [True] * 3


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill_at_model@text", "sigterm_at_model@issue_refund"])
async def test_a_forked_loop_is_typed_to_and_ended_as_a_cold_one(home, fault):
    home.write(
        after="import signal\nsignal.signal(15, lambda *_: sys.exit(note(term=1) or 3))\n"
        "while True:\n  sys.argv[3:] = [input('> ')]\n"
        f"  runpy.run_path({str(HERE / 'bot.py')!r}, run_name='__main__')"
    )
    start, seen = f"{home.python} program.py {{state}} sound", {}
    for cold in (True, False):
        runs = await swept(
            None, fault, file=ONE_TURN, effects=(), start=start, folder=home.folder, cold=cold
        )
        replies = [
            event["error"] for event in runs[fault]["evidence"] if event["kind"] == "replied"
        ]
        seen[cold] = runs[fault]["verdict"], replies, home.noted("term")
        assert home.noted("is_forked")[-1] is not cold
        (home.folder / "log").unlink()
    assert seen[True] == seen[False]
    assert any(seen[False][1])


@pytest.mark.slow
async def test_a_daemon_of_a_fork_ends_with_its_run(home):
    home.write(
        after="import time\nif not os.fork():\n  os.setsid()\n  if library.PID != os.getppid() "
        "and not os.fork():\n    note(daemon=os.getpid()); time.sleep(60)\n  os._exit(0)\nos.wait()"
    )
    await home.sweep()
    daemons = home.noted("daemon")
    assert len(daemons) == 2
    living = [pid for pid in daemons if psutil.pid_exists(pid)]
    assert all(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE for pid in living)


@pytest.mark.parametrize(
    ("why", "parts"),
    {
        "starts a thread": {
            "library": "import threading, time\n"
            "threading.Thread(target=time.sleep, args=[60], daemon=True).start()"
        },
        "keeps socket": {"library": "import socket\nlink = socket.socket()"},
        "keeps an address": {"library": "URL = os.environ['OPENAI_BASE_URL'] + '/chat'"},
        "draws a random value": {"library": "import uuid\nKEY = uuid.uuid4()"},
        "uses `random`": {"library": "import random\nrandom.seed(1)"},
        "writes a file": {"library": "open('made', 'w').close()"},
        "library writes a file": {"library": "open('a', 'w').close(); os.replace('a', 'b')"},
        "sets MODE": {"library": "M = os.getenv('MODE')", "before": "os.environ['MODE'] = 'a'"},
        "calls hash()": {"after": "key = hash('K-207')"},
    }.items(),
)
async def test_what_is_unsafe_starts_cold_and_says_so(home, capsys, monkeypatch, why, parts):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    home.write(**parts)
    await home.sweep()
    assert home.noted("is_forked") == [False, False]
    [line] = [line for line in capsys.readouterr().err.splitlines() if COLD in line]
    assert why in line


@pytest.mark.parametrize(
    "library",
    [
        "from opentelemetry import context\nKEY = context.create_key()",
        "import tempfile\ntempfile.NamedTemporaryFile().close()",
        "import rich.style",
    ],
)
async def test_what_leaves_no_trace_in_a_run_is_no_reason_to_start_cold(home, library):
    (package := home.packages / "opentelemetry").mkdir()
    (package / "context.py").write_text("import uuid\ndef create_key(): return uuid.uuid4()")
    (package := home.packages / "rich").mkdir()
    (package / "style.py").write_text("import random\nFIRST = random.getrandbits(24)")
    home.write(library=library)
    await home.sweep()
    assert home.noted("is_forked") == [False, True, True]


async def test_a_blank_before_the_arguments_starts_cold_and_says_so(home, capsys):
    home.write()
    await home.sweep(launch="env DATA={state} {python} program.py")
    assert home.noted("is_forked") == [False, False]
    assert f"{COLD}, which is slower: {{state}} stands before" in capsys.readouterr().err


async def test_a_forked_baseline_that_differs_is_not_trusted(home, capsys):
    home.write(after="assert library.PID == os.getpid()")
    runs = await home.sweep()
    assert home.noted("is_forked") == [False, True, False]
    assert runs[FAULT]["effects"] >= 1
    assert "differed in its verdict" in capsys.readouterr().err


async def test_a_library_that_is_configured_first_loads_in_each_run(home):
    home.write(
        library="import settings\nTRIES = settings.TRIES",
        before="import settings\nsettings.TRIES = 3",
        after="note(tries=library.TRIES)",
    )
    (home.packages / "settings.py").write_text("TRIES = 1")
    await home.sweep()
    assert home.noted("tries") == [3, 3, 3]


@pytest.mark.parametrize("is_editable", [True, False])
async def test_the_users_own_package_loads_in_each_run(home, is_editable):
    home.write(after="import mine\nnote(is_fresh=mine.PID == os.getpid())")
    (source := home.folder / "source").mkdir()
    (source / "mine.py").write_text("import os\nPID = os.getpid()")
    if is_editable:
        (home.packages / "mine.pth").write_text(str(source))
    else:
        shutil.copy(source / "mine.py", home.packages)
        (about := home.packages / "mine-1.dist-info").mkdir()
        (about / "direct_url.json").write_text(json.dumps({"url": source.as_uri()}))
        (about / "RECORD").write_text("mine.py,,")
    await home.sweep()
    assert home.noted("is_forked") == [False, True, True]
    assert home.noted("is_fresh") == [True] * 3


async def test_a_script_that_does_work_of_its_own_is_run_each_time(home):
    home.write()
    (home.folder / "entry.sh").write_text('exec "$@"')
    await home.sweep(launch="sh entry.sh {python} program.py")
    assert home.noted("is_forked") == [False, False]


def test_the_flag_turns_it_off(home, cli):
    home.write()
    run = f"{home.python} program.py {{state}} sound {{message}}"
    flags = ("--run", run, "--fault", FAULT, "--cold", "--json")
    done = cli("test", ONE_TURN, *flags, cwd=home.folder)
    assert "--cold" in done.json["results"][1]["repeat"]
    assert home.noted("is_forked") == [False, False]


@pytest.mark.slow
@pytest.mark.parametrize("bug", BUGS)
async def test_a_planted_bug_has_the_same_verdicts_forked_and_cold(home, shop, bug, request):
    home.write(agent="refunder.py")
    run = f"{home.python} program.py {{state}} {bug},python {{id}} {{message}}"
    faults = () if request.config.getoption("whole_matrix") else BUGS[bug] or SIX
    given = {"file": ONE_TURN, "services": [f"PAY_URL={shop.url}"], "folder": home.folder}
    verdicts = {}
    for cold in (True, False):
        runs = await swept(run, *faults, cold=cold, **given)
        verdicts[cold] = {k: (v["verdict"], v["code"], v["effects"]) for k, v in runs.items()}
        assert home.noted("is_forked")[-1] is not cold
    assert verdicts[True] == verdicts[False]
    assert all(verdicts[False][label][1] == code for label, (code, _) in BUGS[bug].items())


@pytest.mark.parametrize("is_busy", [True, False])
async def test_one_more_run_than_cores_starts_only_while_the_others_wait(is_busy):
    room = Room()
    async with contextlib.AsyncExitStack() as inside:
        for _ in range(cores()):
            await inside.enter_async_context(room.entered(lambda: is_busy))
        one_more = inside.enter_async_context(room.entered(lambda: True))
        with pytest.raises(TimeoutError) if is_busy else contextlib.nullcontext():
            await asyncio.wait_for(one_more, 0.2 if is_busy else 30)
