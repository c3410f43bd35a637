"""Does the model follow this value?"""

import ast
from collections.abc import Iterator

import numpy as np

from falter.evidence.job import Job
from falter.inspection import Plot, PlotMark, Series, ValueInspection
from falter.models.local.inspector import Inspector
from falter.verbs.inspect.asking import ValueQuestion, make_question
from falter.verbs.inspect.brewing import Asker, Brewing, first_layer
from falter.verbs.inspect.digits import prompt_text
from falter.verbs.inspect.probes import Accuracy, DigitProbes, find_probes
from falter.verbs.inspect.site import cannot_ask
from falter.verbs.inspect.verdict import can_judge, doubts_about, is_clear
from falter.verbs.inspect.wording import layers, quoted


def inspect_value(job: Job, offset: int) -> ValueInspection:
    """Asks about the variable or call at `offset`, or else what its statement binds or returns."""
    backend, settings, monitor = job.backend, job.settings, job.monitor
    asker, probes = Asker(Inspector(backend, monitor)), find_probes(backend)
    question = make_question(job, offset)
    site, (code, variable) = question.site, question.asked
    if (length := len(asker.tokens(code, variable))) > settings.context_tokens:
        raise cannot_ask(
            site.line,
            f"the code that it depends on takes {length} tokens",
            f"Choose an earlier value, or raise context_tokens from {settings.context_tokens}",
        )
    monitor.status("writing", "Reading the layers")
    (reading,) = asker.ask(code, variable)
    brewing = Brewing(probes.weights.read(reading.states), asker.decode(reading.states))
    digit, truth, trusted = question.digit, question.truth, probes.trusted
    said = asker.answer(reading.logits, digit)
    found = joint = chance = None
    if truth is not None:
        found = first_layer(brewing.probe_right(truth) & trusted)
        joint = first_layer(brewing.both_right(truth) & trusted)
    elif (judge := probes.record.judge) and can_judge(digit, said.isdecimal()):
        support = asker.support(code, variable, reading.logits, digit)
        chance = judge.chance_right(doubts_about(code, digit, said, support, brewing))
    transfer = _transfer_of(question, probes)
    return ValueInspection(
        model=backend.name,
        function=site.function.name if site.function else "<module>",
        line=site.line,
        question=_title(question),
        answer=answer_in_words(truth, said, chance),
        notes=(
            what_layers_show(question, brewing, probes, said),
            *_notes(question, probes, said),
        ),
        plots=_plots(question, brewing, probes, said, (found, joint)),
        prompt=prompt_text(code, variable).lstrip(),
        digit=digit,
        truth=truth,
        model_answer=said,
        chance_right=chance,
        outcome=None if truth is None else brewing.outcome(truth, said, trusted),
        probes_transfer=bool(transfer and transfer.is_reliable),
        first_probe_layer=found,
        first_joint_layer=joint,
        resolution_index=round(brewing.resolution_index, 4),
        probe_digits=tuple(np.where(trusted, brewing.probed.argmax(axis=1), np.array(None))),
        decoded_digits=tuple(brewing.decoded.argmax(axis=1).tolist()),
    )


def _plots(
    question: ValueQuestion,
    brewing: Brewing,
    probes: DigitProbes,
    said: str,
    firsts: tuple[int | None, int | None],
) -> tuple[Plot, ...]:
    """Plots the true digit, and the model's own where that is another."""
    truth = question.truth
    own = int(said) if said in [*"0123456789"] else int(brewing.decoded[-1].argmax())

    def plot(digit: int, title: str, marks: tuple[PlotMark, ...] = ()) -> Plot:
        probed = np.where(probes.trusted, brewing.probed[:, digit], np.nan)
        series = (Series.of("Probe", probed), Series.of("Decoded", brewing.decoded[:, digit]))
        return Plot(title=title, y_label="Probability", y_range=(0, 1), series=series, marks=marks)

    plots = []
    if truth is not None:
        lost = None if said == str(truth) else _lost_at(truth, brewing, probes)
        labelled = zip((*firsts, lost), ("probe first right", "both right", "lost"), strict=True)
        marks = tuple(PlotMark(layer=at, label=label) for at, label in labelled if at is not None)
        plots.append(plot(truth, f"The true digit, {truth}", marks))
    if own != truth:
        whose = "The model's answer" if said == str(own) else "The model's likeliest digit"
        plots.append(plot(own, f"{whose}, {own}"))
    return tuple(plots)


def _title(question: ValueQuestion) -> str:
    site, call = question.site, question.excerpt.call
    if site.use == "returned":
        subject = f"what {quoted(call)} returns"
    else:
        subject = quoted(ast.unparse(site.value)) + (f" in {quoted(call)}" if call else "")
    if question.digit != "value":
        subject = f"the {question.digit} of {subject}"
    return f"Does the model follow {subject}?"


def _transfer_of(question: ValueQuestion, probes: DigitProbes) -> Accuracy | None:
    """How well the probes read this kind of digit in real code, if that was measured."""
    record = probes.record
    return {"value": record.plain, "length": record.derived, "last digit": record.derived}.get(
        question.digit
    )


def _lost_at(truth: int, brewing: Brewing, probes: DigitProbes) -> int | None:
    """The layer after the last one at which both readers are right."""
    held = np.flatnonzero(brewing.both_right(truth) & probes.trusted)
    return int(held[-1]) + 1 if len(held) and held[-1] + 1 < len(probes.trusted) else None


def answer_in_words(truth: int | None, said: str, chance: float | None = None) -> str:
    """Yes, no or cannot tell, and then what that means for the code."""
    if said.isdecimal():
        says = f"The model answers {said}"
    else:
        says = "The model answers with no digit" + (f" ({quoted(said)})" if said else "")
    if truth is None and chance is not None and is_clear(chance):
        verdict, tenths = "yes" if chance > 0.5 else "no", min(max(round(10 * chance), 1), 9)
        return (
            f"Probably {verdict}. {says}, and such answers are right about {tenths} in 10 times. "
            "Only running the code would show."
        )
    if truth is None:
        return f"Cannot tell. {says}, and only running the code would show whether that is right."
    if said == str(truth):
        return (
            f"Yes. {says}, which is what the code gives. So it keeps track of this value, and "
            "its doubts about this code deserve a look."
        )
    return (
        f"No. {says}, and the code gives {truth}. So it loses track here, and its silence about "
        "this code means little: test what depends on this value."
    )


def what_layers_show(
    question: ValueQuestion, brewing: Brewing, probes: DigitProbes, said: str
) -> str:
    """It claims no more than the probes' record supports."""
    truth = question.truth
    if not probes.trusted.any():
        return "The probes are no better than guessing, so they cannot say where the value is."
    story = _settling(brewing, probes) if truth is None else _story(truth, brewing, probes, said)
    transfer = _transfer_of(question, probes)
    if transfer and transfer.is_reliable:
        return story
    return f"{story} The layers are only a hint: on real code the probes are weak."


def _story(truth: int, brewing: Brewing, probes: DigitProbes, said: str) -> str:
    joint = first_layer(brewing.both_right(truth) & probes.trusted)
    found = first_layer(brewing.probe_right(truth) & probes.trusted)
    if joint is not None:
        lost = _lost_at(truth, brewing, probes)
        if said == str(truth):
            return f"It had the value at layer {joint}."
        if lost is None:
            return f"It had the value at layer {joint} and at its last, but does not say it."
        return f"It had the value at layer {joint}, and lost it by layer {lost}."
    if said == str(truth):
        return "No layer shows the value to both readers, so that may be luck."
    start = "No probe finds the value"
    if found is not None:
        start = f"A probe finds the value at layer {found}, but not in a form that the model uses"
    if brewing.settled_on in (None, truth):
        return f"{start}."
    return f"{start}, and the late layers settle on {brewing.settled_on}."


def _settling(brewing: Brewing, probes: DigitProbes) -> str:
    digit = int(brewing.decoded[-1].argmax())
    agree = brewing.both_right(digit)
    index = f"its resolution index is {brewing.resolution_index:.2f} of 1"
    if not (agree & probes.trusted)[-1]:
        return f"Its last layer does not show one digit to both readers, and {index}."
    start = len(agree) - int(np.cumprod((agree & probes.trusted)[::-1]).sum())
    return f"Both readers see {digit} from layer {start} on, and {index}."


def _notes(question: ValueQuestion, probes: DigitProbes, said: str) -> Iterator[str]:
    if question.digit != "value":
        yield f"The method reads single digits, so it asked about the {question.digit}."
    if question.truth is None and question.digit in ("value", "length"):
        yield "Of a number with more than one digit, the method may see only the start."
    if question.excerpt.is_after_loop:
        yield "The line is in a loop, so it asked about the value after the last turn."
    if question.truth is None:
        yield f"The true value is unknown, since {question.why_unknown}."
        if not can_judge(question.digit, said.isdecimal()):
            yield "The value may be no whole number, so an answer without a digit may be right."
        elif judge := probes.record.judge:
            yield (
                "Without it, Falter goes by how sure the model is when asked in four ways, and by "
                f"the probes. That told right from wrong for {judge.accuracy:.0%} of "
                f"{judge.count} values in real code."
            )
        yield (
            "The resolution index runs from 0 to 1, and is high where both readers are sure "
            "of one digit in the late layers."
        )
        yield _index_record(probes)
    yield (
        "Two readers look at each layer: a fitted probe, and the model itself, which decodes "
        "the state without seeing the code."
    )
    record = probes.record
    if trusted := np.flatnonzero(probes.trusted).tolist():
        shares = [record.by_layer[layer].share for layer in trusted]
        yield (
            f"Only the probes of {layers(trusted)} count. They read {min(shares):.0%} to "
            f"{max(shares):.0%} of {record.by_layer[0].count} held-out digits in generated code."
        )
    if transfer := _transfer_of(question, probes):
        kind = "single digits" if question.digit == "value" else "lengths and last digits"
        yield (
            f"In real code the late probes read {transfer.share:.0%} of {transfer.count} {kind}, "
            f"where guessing gets {transfer.guessing:.0%}."
        )


def _index_record(probes: DigitProbes) -> str:
    if probes.record.index_auroc is None:
        return "Whether a high index means a right answer was not measured for this model."
    value, low, high = probes.record.index_auroc
    verdict = "went with right answers" if low > 0.5 else "was not shown to go with right answers"
    return (
        f"In real code a high index {verdict}. Its AUROC is {value:.2f} ({low:.2f} to {high:.2f}), "
        "where 0.5 is guessing and 1 is never wrong."
    )
