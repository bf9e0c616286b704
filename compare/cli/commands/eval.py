import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from compare.cli import options
from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError

_DEFAULT_ERROR_RATE = 0.1


def command(
    impl: options.Impls = None,
    releases: options.With = None,
    profile: options.OneProfile = "hardened",
    model: options.ModelFlag = "standin",
    base_url: options.BaseUrl = None,
    wire: options.WireFlag = None,
    stream: options.Stream = False,
    trials: Annotated[int, typer.Option(min=1, max=100, help="Trials of each task.")] = 3,
    task: Annotated[list[str] | None, typer.Option(help="Only this task. Repeats.")] = None,
    tasks: Annotated[Path | None, typer.Option(help="Your own tasks file.")] = None,
    datos: options.Datos = None,
    concurrency: Annotated[int, typer.Option(min=1, max=64, help="Trials at a time.")] = 4,
    max_cost: Annotated[
        float | None, typer.Option(help="Stop at this many USD, resumed trials included.")
    ] = None,
    price: Annotated[
        str | None, typer.Option(help="USD a million tokens, as IN/OUT: 3/15.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Repeat finished trials.")] = False,
    error_rate: Annotated[
        float | None,
        typer.Option(
            help="The share of trials in which the stand-in is set to err.",
            show_default=str(_DEFAULT_ERROR_RATE),
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the stand-in's mistakes.")] = 0,
    as_json: options.Json = False,
    save: options.Save = None,
    timeout: options.Timeout = None,
    max_tokens: options.MaxTokens = Variant.max_tokens,
) -> int:
    """Grade each impl on flight-change tasks with your model: pass^k, tokens and cost."""
    from compare.cli.views import evaluation as view
    from compare.core import results
    from compare.core.system.terminal import print_json
    from compare.lab.airline.setup import set_up
    from compare.lab.extras.evaluation.plan import EvalPlan
    from compare.lab.extras.evaluation.pricing import find_tariff
    from compare.lab.extras.evaluation.rows import EVAL
    from compare.lab.extras.evaluation.tasks import SHIPPED, load_tasks
    from compare.lab.extras.evaluation.trials import evaluate_all

    impls = options.choose(impl, releases)
    variant = Variant(profile, stream=stream, max_tokens=max_tokens)
    variant = options.with_model(
        options.with_timeout(variant, timeout), impls, model, wire, base_url
    )
    rate, tariff = _error_rate(error_rate, variant), find_tariff(variant, price)
    if max_cost is not None and not 0 < max_cost < math.inf:
        raise InputError(f"--max-cost {max_cost:g} is no limit; give an amount above 0")
    if max_cost is not None and tariff is None:
        raise InputError(f"--max-cost needs the price of {variant.model}; add --price IN/OUT")
    results.check_destination(save)
    columns = options.able_columns(options.on_their_wires(impls, variant, wire))
    setup = set_up(variant, datos, base_url)
    chosen = load_tasks(tasks or SHIPPED, setup.catalog, task or ())
    plans = [
        EvalPlan(
            [one for one, its in columns if its == own],
            replace(setup, variant=own),
            *(chosen, trials, seed, rate, tariff, max_cost, concurrency),
        )
        for own in dict.fromkeys(own for _, own in columns)
    ]

    report = evaluate_all(plans, fresh=fresh)

    if any(row["pass_k"] for row in report["results"]):
        results.remember(EVAL, report)
    if save:
        results.save(save, report)
    if as_json:
        print_json(report)
    else:
        view.print_report(report)
    return int(
        report["remaining"] > 0 or any(r["failed"] > r["planted"] for r in report["results"])
    )


def _error_rate(given: float | None, variant: Variant) -> float:
    if given is None:
        return 0 if variant.model_id else _DEFAULT_ERROR_RATE
    if variant.model_id:
        raise InputError("--error-rate is for the stand-in; drop it or --model")
    if not 0 <= given <= 1:
        raise InputError(f"--error-rate {given:g} is not a share; give a number from 0 to 1")
    return given
