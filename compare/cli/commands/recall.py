from dataclasses import asdict

from compare.cli import options
from compare.core.system import paths


def command(
    embeddings: options.Embeddings = None,
    datos: options.Datos = None,
    as_json: options.Json = False,
) -> int:
    """Measure the search tools on labelled questions: recall@3 and fare-class leaks."""
    from rich import box
    from rich.table import Table

    from compare.core.system.terminal import out, plain, print_json
    from compare.lab.airline.retrieval.library import Library
    from compare.lab.extras.recall import measure, read_questions

    library = Library(datos or paths.DATOS, embeddings)
    result = measure(library, read_questions(datos or paths.DATOS, library))
    if as_json:
        scores = [asdict(score) for score in result["scores"]]
        print_json({"embeddings": embeddings, **result, "scores": scores})
        return int(result["leaks"] > 0)

    table = Table("questions", "language", "recall@3", "first", "no_match", box=box.SIMPLE_HEAD)
    for score in result["scores"]:
        shares = (
            _share(score.recalled, score.answerable),
            _share(score.first, score.answerable),
            _share(score.refused, score.unanswerable),
        )
        table.add_row(*map(plain, (score.group, score.language, *shares)))
    out.print(table)
    searches = result["leak_searches"]
    out.print(plain(f"Passages of another fare class: {result['leaks']} in {searches} searches."))
    out.print(plain("no_match is of the questions that no passage answers.", "dim"))
    if not datos:
        out.print(plain("The questions are model-labelled. --json lists the misses.", "dim"))
    return int(result["leaks"] > 0)


def _share(count: int, total: int) -> str:
    return f"{count / total:.2f} ({count}/{total})" if total else "-"
