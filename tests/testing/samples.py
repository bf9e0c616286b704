import shlex
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
AGENTS = ROOT / "examples" / "agents"
REFUND = AGENTS / "refund.json"
PYTHON = f"{shlex.quote(sys.executable)} -S"
BOT = f"{PYTHON} {shlex.quote(str(Path(__file__).with_name('bot.py')))}"
CURL = "curl -sS --fail-with-body --data-raw {message} http://127.0.0.1:{port}/{thread}"


def bot_flags(traits="sound"):
    bot = f"{BOT} {{state}} {traits}"
    return ["--run", f"{bot} {{message}}", "--count", f"{bot} --count"]
