from tests.scripted import body, expect, find_all


def test_the_last_whole_statement_is_marked():
    expect(
        """
        for x in xs:
            n += x
          # ^^^^^^ cut-off
        return max(n,
        """,
        stop="length",
    )


def test_half_a_statement_is_cut_off_and_not_a_syntax_error():
    (finding,) = find_all(body("return max(n,", opening="", stop="length"))
    assert (finding.code, finding.severity) == ("cut-off", "error")


def test_repetition_is_named():
    (finding,) = find_all(body("n += 1\nn -= 1\n" * 9))
    assert "kept repeating" in finding.message
