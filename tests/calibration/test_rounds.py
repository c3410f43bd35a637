from types import SimpleNamespace

from falter.calibration.rounds import in_rounds


class Backwards:
    """Takes all that is on offer, and answers the newest request first, in capitals."""

    def __init__(self):
        self.asked = []

    def stream(self, supply, monitor):
        running = []
        while running := running + list(iter(supply, None)):
            number, request = running.pop()
            self.asked.append(request)
            yield number, request.upper()


def echo(worker, item):
    answers = []
    for letters in item.id.split():
        answers += yield list(letters)
    return "".join(answers)


def run(names, **options):
    worker = SimpleNamespace(backend=Backwards())
    results = in_rounds(echo, **options)(worker, [SimpleNamespace(id=each) for each in names])
    return list(results), "".join(worker.backend.asked)


def test_each_task_gets_its_own_answers_in_the_order_of_its_requests():
    results, asked = run(["ab cd", "", "xy"])
    assert dict(results) == {"ab cd": "ABCD", "": "", "xy": "XY"}
    assert asked == "yxbadc"


def test_a_task_waits_while_too_many_are_running():
    assert run(["ab cd", "xy"], at_once=1) == ([("ab cd", "ABCD"), ("xy", "XY")], "badcyx")


def test_a_task_that_asks_nothing_still_ends():
    assert run([""]) == ([("", "")], "")
