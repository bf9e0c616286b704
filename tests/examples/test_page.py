"""One page leads to every example."""

from tests.examples.classics import EXAMPLES, commands

PAGE = (EXAMPLES.parent / "docs/examples.md").read_text()


def test_it_links_every_example():
    scripts = [*EXAMPLES.glob("flight/*_agent.py"), *EXAMPLES.glob("agents/*_fixed.*")]
    folders = [f for f in EXAMPLES.iterdir() if f.is_dir() and f not in {s.parent for s in scripts}]
    links = [f"(../examples/{path.relative_to(EXAMPLES)})" for path in scripts + folders]
    assert links and [link for link in links if link not in PAGE] == []


def test_its_commands_are_those_of_the_header_that_is_run():
    header = (EXAMPLES / "retail/retail.py").read_text()
    for start in ("compare serve", "OPENAI_BASE_URL"):
        [shown], [run] = commands(PAGE, start), commands(header, start)
        assert shown.split() == run.split()
