"""The user's environment, with a dummy in place of each secret."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from compare.testing.programs import clouds
from compare.testing.programs.reach import is_loopback
from compare.testing.programs.redirects import DUMMY_KEY, UNSET, redirects
from compare.testing.programs.secrets import (
    PASSWORD_NAME,
    dotenv_settings,
    is_telling,
    names_secret_file,
    passwords_in,
    secrets_in,
)

GUARD_STORE = "ONCE_STORE"
"""Where the guard of `compare fix` keeps its records. No run may use the real ones."""
_ADDRESS_NAME = re.compile(r"(?i)(HOST(NAME|ADDR)?|SERVER|ADDR(ESS)?|URL|URI|DSN|ENDPOINT)$")
_HOST = r"(\[[\w:]+\]|[^\s:;,&?/]*)"
_HOST_SETTING = re.compile(rf"(?i)\b(?:host|server|data source)=(?:tcp:)?{_HOST}")
_HOST_IN_URL = re.compile(rf"://(?:[^/\s]*@)?{_HOST}")
_DATABASE = re.compile(r"(?i)(^|_)(DB_|DATABASE|PG|POSTGRES|MYSQL|MARIADB)")
_LOCAL_BY_DEFAULT = ("PGPASSWORD", "MYSQL_PWD", "REDISCLI_AUTH")
_TRACING = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2")
_TRACING_KEYS = ("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY")
_MODEL_TOKENS = ("ANTHROPIC_AUTH_TOKEN", *UNSET)
_PREFIX = re.compile(
    r"[a-z]{2,8}_(?:live|test|sandbox)_|sk-(?:ant-[a-z]+\d\d-|proj-|or-v1-)?|[sr]k_|xox[a-z]-"
    r"|github_pat_|glpat-|A[KS]IA|AIza|SG\.|[a-z][a-z\d]{1,5}[_-](?=[A-Za-z0-9]{16})"
)
"""What an issuer puts before the random part. A passphrase's first word is none."""
_SHORTEST_COPIED = 12
"""Other variables may hold anything shorter by chance."""


class Dummies:
    def __init__(
        self,
        environ: Mapping[str, str],
        named: Collection[str] = (),
        folder: Path | None = None,
        words: Iterable[str] = (),
    ) -> None:
        """The variables that are `named` stay as they are."""
        self._environ, self._named = dict(environ), named
        # A variable that is set, though to a dummy, is not loaded again from a `.env` file.
        self.settings = dict(environ)
        """What the program would see without us."""
        for name, value, is_usual in dotenv_settings(folder or Path.cwd(), words):
            if is_usual or "://" not in value:
                self.settings.setdefault(name, value)
        passed = {self.settings.get(name, "").strip() for name in named}
        passed |= {s for n in named for s in secrets_in(n, self.settings.get(n, ""))}
        self._withheld = {
            name: secrets
            for name, value in self.settings.items()
            if name not in named
            and (secrets := set(secrets_in(name, value)) - self._local_passwords(name))
        }
        self._copied = {s for own in self._withheld.values() for s in own if is_telling(s)} - passed

    @property
    def replaced(self) -> list[str]:
        """The names of the variables that get a dummy, but for the model's and the proxies'."""
        names = self._withheld.keys() - redirects("", self.settings).keys() - set(UNSET)
        return sorted(name for name in names if not name.lower().endswith("_proxy"))

    def swap(self, text: str) -> str:
        """For a command or a header, into which the user's shell may have put a secret."""
        return _swapped(text, (secret for secret in self._copied if len(secret) >= 8))

    def for_test(self) -> dict[str, str]:
        return dict(self._for_test)

    @cached_property
    def _for_test(self) -> dict[str, str]:
        copied = {secret for secret in self._copied if len(secret) >= _SHORTEST_COPIED}
        changes: dict[str, str | None] = {}
        for name, value in self.settings.items():
            if name in self._named:
                continue
            if names_secret_file(name, value):
                changes[name] = clouds.file_holding(DUMMY_KEY)
            elif name in _TRACING and not set(_TRACING_KEYS) & set(self._named):
                changes[name] = "false"
            elif (dummy := _swapped(value, copied, self._withheld.get(name, ()))) != value:
                changes[name] = dummy
        changes |= clouds.dummies(self.settings, self._named) | dict.fromkeys(UNSET)
        return {k: v for k, v in (self._environ | changes).items() if v is not None}

    def for_recording(self) -> dict[str, str]:
        """Only the model's keys are withheld, since the recorder holds them."""
        names = {
            *_MODEL_TOKENS,
            *(k for k, v in redirects("", self.settings).items() if v == DUMMY_KEY),
        }
        values = (self._environ.get(name, "").strip() for name in names - set(self._named))
        keys = [key for key in values if len(key) >= _SHORTEST_COPIED]
        return {
            name: DUMMY_KEY if name in names and name not in self._named else _swapped(value, keys)
            for name, value in self._environ.items()
            if name not in UNSET
        }

    def redirected(self, origin: str) -> dict[str, str]:
        """Of the model's variables, the user can keep a key, but no address."""
        return {
            name: value
            for name, value in redirects(origin, self.settings).items()
            if name not in self._named or origin in value
        }

    def _local_passwords(self, name: str) -> set[str]:
        """A password for a service on loopback opens nothing elsewhere, and the test needs it."""
        value = self.settings[name].strip()
        if not PASSWORD_NAME.search(name):
            return set(passwords_in(value)) if _is_local(value) else set()
        addresses = {k: v for k, v in self.settings.items() if v and _ADDRESS_NAME.search(k)}
        if any(value in passwords_in(url) and _is_local(url) for url in addresses.values()):
            return {value}
        service = re.sub(r"(?i)(_ROOT|_ADMIN|_USER|CLI)$", "", PASSWORD_NAME.sub("", name))
        own = [v for k, v in addresses.items() if _ADDRESS_NAME.sub("", k).rstrip("_") == service]
        if not own and name in _LOCAL_BY_DEFAULT:
            return {value}
        if not own and _DATABASE.search(name):
            own = [value for other, value in addresses.items() if _DATABASE.search(other)]
        return {value} if own and all(map(_is_local, own)) else set()


def _is_local(address: str) -> bool:
    """For a host, a URL or a connection string. No host at all means a Unix socket."""
    hosts = _HOST_SETTING.findall(address) or _HOST_IN_URL.findall(address)
    if not hosts and (is_loopback(address) or address.startswith(os.sep)):
        return True
    return all(not h or is_loopback(h) for h in hosts or [address.partition(":")[0] or "?"])


def _dummy_for(secret: str) -> str:
    """SDKs check a key's prefix, and programs check that a key is for test mode."""
    prefix = _PREFIX.match(secret)
    return (prefix[0].replace("_live_", "_test_") if prefix else "") + DUMMY_KEY


def _swapped(text: str, anywhere: Iterable[str], own: Iterable[str] = ()) -> str:
    for secret in sorted({*anywhere, *own}, key=len, reverse=True):
        if secret in text:
            dummy = _dummy_for(secret)
            if f":{secret}@" in text:  # A short password may be the user's name as well.
                text = text.replace(f":{secret}@", f":{dummy}@")
            else:
                text = text.replace(secret, dummy)
    return text
