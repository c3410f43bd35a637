from tests.calibration.conftest import data, study_cache, workers  # noqa: F401
