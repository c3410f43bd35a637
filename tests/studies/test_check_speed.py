import ast

from falter.studies.check.timing import TIMES_LONGER, sample


def test_the_long_file_has_ten_times_the_functions_and_none_that_a_cache_could_answer():
    short, long = (ast.parse(sample(30, copies)).body[1:] for copies in (1, TIMES_LONGER))
    assert len({each.name for each in long}) == len(long) == 10 * len(short)
    assert sum(each.end_lineno - each.lineno + 1 for each in short) >= 20
