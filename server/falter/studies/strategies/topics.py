"""The strategies' names in tables, and the worked examples for arithmetic questions."""

from falter.evidence.strategies.topics import Example, Strategy, Subtask, Topic

NAMES: dict[Strategy, str] = {"direct": "Direct", "cot": "CoT", "pal": "PAL", "sbsc": "SBSC"}

ARITHMETIC = Topic(
    "arithmetic",
    (
        Example(
            "A baker fills 4 trays with 6 rolls each, and sells 9 rolls. How many are left?",
            "The baker has 4 * 6 = 24 rolls. That leaves 24 - 9 = 15.",
            (
                Subtask("All the rolls.", "rolls = 4 * 6", "rolls", "24"),
                Subtask("The rolls left.", "left = rolls - 9", "left", "15"),
            ),
        ),
        Example(
            "Nina has $30. Omar has half as much. How much do they have together?",
            "Omar has 30 / 2 = 15 dollars. Together they have 30 + 15 = 45.",
            (
                Subtask("Omar's money.", "omar = 30 / 2", "omar", "15.0"),
                Subtask("Their total.", "total = 30 + omar", "total", "45.0"),
            ),
        ),
        Example(
            "Ravi read 8 pages on Monday, and 5 more than that on Tuesday. A page takes him "
            "3 minutes. How long did he read?",
            "On Tuesday he read 8 + 5 = 13 pages. In all he read 8 + 13 = 21 pages. "
            "That took 21 * 3 = 63 minutes.",
            (
                Subtask("All the pages.", "tuesday = 8 + 5\npages = 8 + tuesday", "pages", "21"),
                Subtask("The time.", "minutes = pages * 3", "minutes", "63"),
            ),
        ),
    ),
)
