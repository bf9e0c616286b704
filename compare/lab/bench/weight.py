"""What an impl installs, and how much code it takes."""

from compare.lab.bench.subjects import Bench
from compare.lab.impls import environments
from compare.lab.impls.source import code_lines


async def measure(bench: Bench) -> None:
    for subject in (subject for subject in bench.subjects if subject.error is None):
        impl, folder = subject.impl, environments.location(subject.impl)
        subject.note("packages", len(list(folder.glob("lib/*/site-packages/*.dist-info"))))
        subject.note("installed_mb", environments.size_mb(folder))
        subject.note("agent_lines", code_lines(impl.folder / "agent.py"))
        if "hardening" in subject.variant.layers(impl):
            subject.note("hardening_lines", code_lines(impl.folder / "hardening.py"))
