"""The worked examples that open every prompt, and how each strategy writes them out.

Questions on one topic share this opening, so a backend reads it once. With any change of wording,
raise `VERSION`.
"""

from dataclasses import dataclass
from typing import Literal

VERSION = 1
Strategy = Literal["direct", "cot", "pal", "sbsc"]
FENCE = "```python\n"
ANSWER = "Answer:"
INSTRUCTIONS: dict[Strategy, str] = {
    "direct": "Answer each question with the result alone.",
    "cot": "Reason briefly about each question, then give the result.",
    "pal": "For each question, write a short Python program that prints the result.",
    "sbsc": "Solve each question in steps, with a short Python program for each step.",
}
# What the model goes on from, after the question.
LEADS: dict[Strategy, str] = {"direct": ANSWER, "cot": "Reasoning:", "pal": FENCE, "sbsc": "Step:"}


@dataclass(frozen=True)
class Subtask:
    words: str
    code: str  # sets `name`
    name: str
    output: str


@dataclass(frozen=True)
class Example:
    question: str
    reasoning: str
    subtasks: tuple[Subtask, ...]

    def solution(self, strategy: Strategy) -> str:
        """What follows the strategy's lead."""
        last = self.subtasks[-1]
        if strategy == "direct":
            return f" {last.output}"
        if strategy == "cot":
            return f" {self.reasoning}\n{ANSWER} {last.output}"
        if strategy == "pal":
            return "".join(f"{e.code}\n" for e in self.subtasks) + f"print({last.name})\n```"
        turns = [
            f" {each.words}\n{FENCE}{each.code}\nprint({each.name})\n```{output(each.output)}"
            for each in self.subtasks
        ]
        return LEADS["sbsc"].join(turns) + f"{ANSWER} {last.output}"


@dataclass(frozen=True)
class Topic:
    name: str
    examples: tuple[Example, ...]

    def asking(self, question: str, strategy: Strategy) -> str:
        shown = [_posed(e.question, strategy) + e.solution(strategy) for e in self.examples]
        return "\n\n".join([*shown, _posed(question, strategy)])


def output(text: str) -> str:
    return f"\nOutput: {text}\n"


def call_question(description: str, call: str) -> str:
    return f"Given\n{description}\nwhat does {call} return?"


def _posed(question: str, strategy: Strategy) -> str:
    return f"Question: {question}\n{LEADS[strategy]}"


CALLS = Topic(
    "calls",
    (
        Example(
            call_question(
                'def even_total(numbers):\n    """Add up the even numbers."""',
                "even_total([1, 2, 6])",
            ),
            "The even numbers are 2 and 6, and 2 + 6 = 8.",
            (
                Subtask(
                    "Keep the even numbers.",
                    "even = [n for n in [1, 2, 6] if n % 2 == 0]",
                    "even",
                    "[2, 6]",
                ),
                Subtask("Add them up.", "total = sum(even)", "total", "8"),
            ),
        ),
        Example(
            call_question(
                'def is_square(n):\n    """Check whether n is a perfect square."""', "is_square(10)"
            ),
            "3 * 3 = 9 and 4 * 4 = 16, so 10 is not a square.",
            (Subtask("Square the root.", "result = int(10 ** 0.5) ** 2 == 10", "result", "False"),),
        ),
        Example(
            call_question(
                'def shout(text):\n    """Reverse the text, in upper case."""', "shout('ab c')"
            ),
            "Reversed, 'ab c' is 'c ba'. In upper case that is 'C BA'.",
            (
                Subtask(
                    "Reverse and convert.", "text = 'ab c'[::-1].upper()", "repr(text)", "'C BA'"
                ),
            ),
        ),
    ),
)
