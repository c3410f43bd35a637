from falter.studies.stubs import measure_stubs


def test_the_study_counts_stubs_todos_and_blanked_functions(tmp_path):
    (tmp_path / "a.py").write_text(
        "def f(n): pass\nclass A(B):\n    def g(self): pass\n    def h(self):\n        print(1)\n"
    )
    text = measure_stubs([tmp_path])
    assert "| Python | 1 | 2 | 1 | 1/2 " in text and "- `a.py:1` f" in text
    cells = text.splitlines()[-1].split(" | ")
    assert [each[:3] for each in cells[1:]] == ["0/1", "0/1", "1/1"]
