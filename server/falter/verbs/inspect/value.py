"""Does the model follow this value?"""

import numpy as np

from falter.evidence.job import Job
from falter.inspection import Plot, PlotMark, Series, ValueInspection
from falter.models.local.inspector import Inspector
from falter.verbs.inspect import value_words
from falter.verbs.inspect.asking import ValueQuestion, make_question
from falter.verbs.inspect.brewing import Asker, Brewing, first_layer
from falter.verbs.inspect.digits import prompt_text
from falter.verbs.inspect.probes import DigitProbes, find_probes
from falter.verbs.inspect.site import cannot_ask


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
    said, truth, trusted = asker.answer(reading.logits), question.truth, probes.trusted
    found = joint = None
    if truth is not None:
        found = first_layer(brewing.probe_right(truth) & trusted)
        joint = first_layer(brewing.both_right(truth) & trusted)
    transfer = value_words.transfer_of(question, probes)
    return ValueInspection(
        model=backend.name,
        function=site.function.name if site.function else "<module>",
        line=site.line,
        question=value_words.title(question),
        answer=value_words.answer(question, brewing, probes, said),
        notes=tuple(value_words.notes(question, brewing, probes)),
        plots=_plots(question, brewing, probes, said, (found, joint)),
        prompt=prompt_text(code, variable).lstrip(),
        digit=question.digit,
        truth=truth,
        model_answer=said,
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
    """One for the true digit, and one for the model's where that is another."""
    truth = question.truth
    own = int(said) if said in [*"0123456789"] else int(brewing.decoded[-1].argmax())

    def plot(digit: int, title: str, marks: tuple[PlotMark, ...] = ()) -> Plot:
        probed = np.where(probes.trusted, brewing.probed[:, digit], np.nan)
        series = (Series.of("Probe", probed), Series.of("Decoded", brewing.decoded[:, digit]))
        return Plot(title=title, y_label="Probability", y_range=(0, 1), series=series, marks=marks)

    plots = []
    if truth is not None:
        lost = None if said == str(truth) else value_words.lost_at(truth, brewing, probes)
        labelled = zip((*firsts, lost), ("probe first right", "both right", "lost"), strict=True)
        marks = tuple(PlotMark(layer=at, label=label) for at, label in labelled if at is not None)
        plots.append(plot(truth, f"The true digit, {truth}", marks))
    if own != truth:
        whose = "The model's answer" if said == str(own) else "The model's likeliest digit"
        plots.append(plot(own, f"{whose}, {own}"))
    return tuple(plots)
