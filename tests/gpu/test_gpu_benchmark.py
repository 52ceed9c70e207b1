"""`python -m benchmarks.gpu`, in miniature."""

import pytest

from benchmarks import gpu


def test_every_case_agrees(device, capsys, monkeypatch, short_fits):
    monkeypatch.setattr("infolevels.estimators.budgets.n_residual_classes", lambda *_: 2)
    status, printed = gpu.main(["--device", device, "--tiny"]), capsys.readouterr().out
    assert status == 0, printed
    assert printed.count("| yes |") == 9
    assert "triples × rows a second" in printed


def test_a_wrong_count_fails_it(device, capsys, monkeypatch, short_fits):
    from infolevels._gpu.slabs import Slabs

    first, counts = next(gpu.cases(tiny=True)), Slabs.single_counts
    monkeypatch.setattr(Slabs, "single_counts", lambda own: counts(own) + 1)
    monkeypatch.setattr(gpu, "cases", lambda _: [first])
    monkeypatch.setattr(gpu, "time_triples", lambda *_: True)
    assert gpu.main(["--device", device, "--tiny"]) == 1
    assert "**no**" in capsys.readouterr().out


def test_it_will_not_time_the_cpu_in_a_device_s_place(capsys, monkeypatch):
    monkeypatch.setattr(gpu, "obstacle", lambda _: "It needs Triton.")
    with pytest.raises(SystemExit):
        gpu.main(["--device", "cpu:0"])
    assert "It needs Triton." in capsys.readouterr().err
