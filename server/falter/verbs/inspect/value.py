"""Does the model follow this value?"""

import numpy as np

from falter.evidence.job import Job
from falter.models.local.scope import Scope
from falter.verbs.inspect import value_words
from falter.verbs.inspect.asking import Question, make_question
from falter.verbs.inspect.brewing import Asker, Brewing, first_layer
from falter.verbs.inspect.digits import prompt_text
from falter.verbs.inspect.place import cannot_ask
from falter.verbs.inspect.probes import Probes, find_probes
from falter.verbs.inspect.results import Mark, Plot, Series, ValueInspection


def inspect_value(job: Job, offset: int) -> ValueInspection:
    """Asks about the variable or call at `offset`, or else what its statement binds or returns."""
    backend, settings, monitor = job.backend, job.settings, job.monitor
    asker, probes = Asker(Scope(backend, monitor)), find_probes(backend)
    question = make_question(settings, job.syntax, offset, job.path, monitor.checkpoint)
    place, (code, variable) = question.place, question.asked
    if (length := len(asker.tokens(code, variable))) > settings.context_tokens:
        raise cannot_ask(
            place.line,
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
        function=place.function.name if place.function else "<module>",
        line=place.line,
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
    question: Question,
    brewing: Brewing,
    probes: Probes,
    said: str,
    firsts: tuple[int | None, int | None],
) -> tuple[Plot, ...]:
    """One for the true digit, and one for the model's where that is another."""
    truth = question.truth
    own = int(said) if said in [*"0123456789"] else int(brewing.decoded[-1].argmax())

    def plot(digit: int, title: str, marks: tuple[Mark, ...] = ()) -> Plot:
        probed = np.where(probes.trusted, brewing.probed[:, digit], np.nan)
        series = (Series.of("Probe", probed), Series.of("Decoded", brewing.decoded[:, digit]))
        return Plot(title=title, y_label="Probability", y_range=(0, 1), series=series, marks=marks)

    plots = []
    if truth is not None:
        lost = None if said == str(truth) else value_words.lost_at(truth, brewing, probes)
        labelled = zip((*firsts, lost), ("probe first right", "both right", "lost"), strict=True)
        marks = tuple(Mark(layer=at, label=label) for at, label in labelled if at is not None)
        plots.append(plot(truth, f"The true digit, {truth}", marks))
    if own != truth:
        whose = "The model's answer" if said == str(own) else "The model's likeliest digit"
        plots.append(plot(own, f"{whose}, {own}"))
    return tuple(plots)
