from falter.studies.syntax import measure_syntax


def test_false_errors_and_missed_ones_are_counted_apart(tmp_path):
    (tmp_path / "valid.py").write_text("def f[T = int](a):\n    return [a]\n")
    (tmp_path / "broken.py").write_text("return 1\n")
    (tmp_path / "flow.js").write_text("const a: ?number = 1;\n")
    python, javascript = (
        [cell.partition(" = ")[0] for cell in row.strip("| ").split(" | ")]
        for row in measure_syntax([tmp_path], 10).splitlines()[2:]
    )
    assert python[:5] == ["python", "1/2", "0/2", "0/1", "0/1"]
    assert javascript[:4] == ["javascript", "0/1", "1/1", "none to count"]
