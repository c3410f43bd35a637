from falter.calibration.reading.specimens import Specimen, Version
from falter.models.backend import Monitor
from falter.settings import Settings
from falter.studies.server import compare_with_local

SOURCE = b"def double(x):\n    return 2 * x\n"


def test_a_backend_agrees_with_itself(engine):
    sound = Version(SOURCE, 0)
    specimen = Specimen("double", (sound, sound.with_fault(SOURCE.replace(b"2 *", b"2 /"))))
    table = compare_with_local(engine, engine, Settings(), [specimen], Monitor())
    assert "| Functions with the same tokens | 2/2 " in table
    assert "| Mean difference in a token's log-probability | 0.000 " in table
    assert "| Functions with the same findings | 2/2 " in table
