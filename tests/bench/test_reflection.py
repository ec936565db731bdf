import pytest

from bench import reflection


@pytest.mark.models
def test_the_benchmark_runs_and_a_night_rewrites_only_the_views_that_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(reflection, "CHANGES", (0, 10))

    first, idle, busy = (row[4] for row in reflection.measure(tmp_path / "home", 500, real_judge=False))

    assert idle < busy < reflection.FOLDERS < first
