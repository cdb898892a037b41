import pytest

from adaptive.reporting.logs.detail import read_detail
from tests.support import cli, cli_json


@pytest.mark.parametrize("policy", ["interleave", "model-only"])
def test_money_spent_on_models_is_in_the_spend_curves(policy, tmp_path):
    small = ("--set", "tasks.count=100", "--policy", policy, "--out", tmp_path)
    summary = cli_json("run", "assisted", *small)
    detail = read_detail(tmp_path / "events.jsonl")
    for curves, key in ((detail.spend.by_pool, "pool"), (detail.spend.by_kind, "kind")):
        totals = {name: curve[-1] for name, curve in curves.items()}
        assert totals == pytest.approx(summary[f"spent_by_{key}"])
    people = [pool for pool, role in detail.spend.roles.items() if role != "model"]
    assert sum(detail.spend.answers.get(pool, 0) for pool in people) == summary["votes"]
    assert cli("report", tmp_path).exit_code == 0
    assert "Where the money went" in (tmp_path / "report.html").read_text()
