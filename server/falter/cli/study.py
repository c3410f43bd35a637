"""`falter study`: each command prints its own Markdown table."""

import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from falter.cli.calibrate import FIT_PROBLEMS
from falter.cli.measuring import Count, Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.cli.studies.anchors import anchors
from falter.cli.studies.brewing import brewing
from falter.cli.studies.check import check
from falter.cli.studies.mpd import mpd
from falter.cli.studies.repair import repair
from falter.cli.studies.server import server
from falter.cli.studies.strategies import strategies
from falter.cli.studies.stubs import stubs
from falter.cli.studies.syntax import syntax
from falter.errors import FalterError
from falter.models.packages import require_local_packages
from falter.settings import Settings, refuse, resolve_settings

study = typer.Typer(no_args_is_help=True, help="Measure Falter, on any model.")


def _local_settings(flags: dict[str, Any]) -> Settings:
    settings = resolve_settings(None, flags, refuse)
    if settings.backend != "local":
        raise FalterError("This study measures the local engine. Leave out --backend.")
    require_local_packages()
    return settings


@study.command()
@with_settings
def quality(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["humanevalplus", "mbppplus"], typer.Option("--set")] = "humanevalplus",
    problems: Annotated[int | None, typer.Option(min=1, help="Default: all of them.")] = None,
    rows: Annotated[Path | None, typer.Option(help="Keep each problem's result here.")] = None,
    ray: Ray = "",
) -> None:
    """How often the code parses and passes its tests. Runs that code, in a sandbox."""
    from falter.calibration.data import load_problems
    from falter.studies.quality import measure_quality

    chosen = load_problems(name, data, problems)
    with open_workers(flags, ray) as workers:
        body = measure_quality(workers, name, chosen, rows)
        publish("Quality", f"{workers.subject.model}, {len(chosen)} problems of {name}.", body)


@study.command()
@with_settings
def reliability(
    flags: dict[str, Any],
    data: Data = None,
    problems: Count = 164,
    fit_problems: Annotated[
        int, typer.Option(min=0, help="For the fits without anchors; 0 leaves those out.")
    ] = FIT_PROBLEMS,
    plot: Annotated[Path | None, typer.Option(help="Also draw the curves, in this file.")] = None,
    ray: Ray = "",
) -> None:
    """Whether the risks and warnings are right. Runs the code, in a sandbox."""
    from falter.calibration.data import load_problems
    from falter.studies.reliability import plots
    from falter.studies.reliability.command import measure_reliability

    if plot:
        plots.require_plotting()
    chosen = load_problems("humanevalplus", data, problems)
    for_fitting = load_problems("mbppplus", data, fit_problems) if fit_problems else []
    with open_workers(flags, ray) as workers:
        groups, facts, body = measure_reliability(workers, chosen, for_fitting)
        title = f"{workers.subject.model} on HumanEval+"
    publish("Reliability", facts, body)
    if plot:
        plots.draw(groups, title, plot)


@study.command()
@with_settings
def instability(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[
        Literal["gsm8k", "humanevalplus", "hotpotqa", "reclor"], typer.Option("--set")
    ] = "gsm8k",
    file: Annotated[Path | None, typer.Option(help="Your own copy of HotpotQA or ReClor.")] = None,
    problems: Count = 300,
    ray: Ray = "",
) -> None:
    """The experiments of arXiv 2602.02863, beside its figures. Code is run in a sandbox."""
    from falter.calibration.corpus.building import Corpus
    from falter.calibration.data import load_problems
    from falter.studies.instability.command import describe_runs
    from falter.studies.instability.runs import code_runs, question_runs
    from falter.studies.shared.questions import load_questions

    if name == "humanevalplus":
        stubs = load_problems(name, data, problems)
        with open_workers(flags, ray) as workers:
            runs = code_runs(Corpus(workers, name, stubs).build(observes=False))
            model, count = workers.subject.model, len(stubs)
    else:
        questions = load_questions(name, data, file, problems)
        with open_workers(flags, ray) as workers:
            runs = question_runs(workers, questions)
            model, count = workers.subject.model, len(questions)
    facts = f"{model}, {count} problems of {name}. Brackets hold 95% intervals."
    publish("Instability", facts, describe_runs(runs))


@study.command()
@with_settings
def cost(flags: dict[str, Any], data: Data = None, problems: Count = 8) -> None:
    """How long each tier of evidence takes. Runs the code, in a sandbox."""
    from falter.calibration.data import load_problems
    from falter.studies.cost import measure_cost

    settings, chosen = _local_settings(flags), load_problems("humaneval", data, problems)
    with show_progress(err) as monitor:
        facts, body = measure_cost(settings, chosen, monitor)
    publish("Cost of evidence", facts, body)


@study.command()
def reach(
    package: Annotated[
        list[str] | None, typer.Option(help="An installed package; repeat it.", show_default=False)
    ] = None,
    functions: Annotated[int, typer.Option(min=1, help="How many of each package.")] = 60,
) -> None:
    """What share of real packages' functions the sandbox can run, and how fast."""
    from falter.studies.reach import PACKAGES, measure_reach

    with show_progress(err) as monitor:
        facts, body = measure_reach(package or PACKAGES, functions, monitor)
    publish("Reach of the sandbox", facts, body)


@study.command()
@with_settings
def fidelity(
    flags: dict[str, Any],
    data: Data = None,
    tokens: Annotated[int, typer.Option(min=1)] = 5000,
    half: Annotated[
        bool, typer.Option("--half", help="Measure CUDA's float16 runner, even on a CPU.")
    ] = False,
) -> None:
    """Whether the fast path keeps the model's numbers. Exits with 1 if it does not."""
    settings = _local_settings(flags).model_copy(update={"draft_model": "none"})
    from falter.calibration.data import load_problems
    from falter.models.local.load import load_engine
    from falter.studies.fidelity import in_half_precision, measure_fidelity

    code = "\n\n\n".join(each.solution for each in load_problems("mbpp", data, 400))
    with show_progress(err) as monitor:
        fast = load_engine(settings, monitor)
        fast = in_half_precision(fast, settings) if half else fast
        exact = load_engine(settings.model_copy(update={"exact": True}), monitor)
        result = measure_fidelity(fast, exact, code, tokens, monitor)
    facts = f"{fast.name} ({fast.runner.description}), reading MBPP's reference solutions."
    publish("Fidelity", facts, result.summary())
    raise typer.Exit(0 if result.passes else 1)


@study.command()
@with_settings
def latency(flags: dict[str, Any], data: Data = None, problems: Count = 6) -> None:
    """How soon the language server answers, and what the analysis costs."""
    from falter.calibration.data import load_problems
    from falter.studies.latency import measure_latency

    settings = _local_settings(flags)
    with show_progress(err) as monitor:
        facts, body = measure_latency(settings, load_problems("humaneval", data, problems), monitor)
    publish("Latency", facts, body)


@study.command()
@with_settings
def length(
    flags: dict[str, Any],
    functions: Count = 20,
    check_all: Annotated[bool, typer.Option(help="Check every function before typing.")] = True,
) -> None:
    """What a keystroke and a check of one function cost, in 500 lines and in 5,000."""
    from falter.studies.length import measure_file_length

    settings = _local_settings(flags)
    with show_progress(err) as monitor:
        facts, body = measure_file_length(settings, monitor, functions, marks_all=check_all)
    publish("File length", facts, body)


@study.command()
@with_settings
def speed(
    flags: dict[str, Any],
    data: Data = None,
    problems: Count = 8,
    llama_server: Annotated[
        list[Path] | None,
        typer.Option(
            help="A build to race; repeat it to race the fastest. Default: the one on PATH."
        ),
    ] = None,
    parts: Annotated[
        str, typer.Option(help="Which parts to run.")
    ] = "first-run,race,scaling,reuse,memory",
    rivals: Annotated[str, typer.Option(help="Whom to race.")] = "q8_0,q4_k_m,transformers",
    earlier: Annotated[
        Path | None, typer.Option(help="A checkout of Falter that reads the same prompts.")
    ] = None,
) -> None:
    """Falter beside llama.cpp and stock transformers, interleaved in one run."""
    from falter.calibration.data import load_problems
    from falter.studies.speed.command import SpeedOptions, measure_speed

    on_path = shutil.which("llama-server")
    builds = llama_server or ([Path(on_path)] if on_path else [])
    everything = load_problems("humaneval", data, 164)
    chosen = parts.split(","), rivals.split(",")
    plan = SpeedOptions(_local_settings(flags), everything, problems, builds, *chosen, earlier)
    with show_progress(err) as monitor:
        facts, body = measure_speed(plan, monitor)
    publish("Speed", facts, body)


for command in (repair, check, anchors, strategies, brewing, mpd, server, stubs, syntax):
    study.command()(command)
