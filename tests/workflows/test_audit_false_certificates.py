"""Ordinary use must not certify wrong labels: not a mixed-up sheet, nor a second audit."""

import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import adaptive
from adaptive import InputError
from tests.support import cli, cli_json, write_votes

pytestmark = pytest.mark.filterwarnings("ignore::adaptive.data.errors.InputWarning")
TRAPS = Path(__file__).with_name("audit-traps")
WORDS = ("audit", "labels.csv", "--accuracy", 0.95, "--out", "a")


@pytest.fixture(autouse=True)
def _among_the_traps(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(TRAPS, tmp_path / "traps"))


def column(path, name="label"):
    with open(path, newline="") as file:
        return {row["task"]: row[name] for row in csv.DictReader(file)}


def sheet(tasks, path="sheet.csv", **columns):
    rows = [(task, *(cells.get(task, "") for cells in columns.values())) for task in tasks]
    return write_votes(Path(path), rows, ",".join(["task", *columns]))


def refusal(*words):
    result = cli(*words)
    assert result.exit_code == 2
    assert not Path("a/certificate.json").exists()
    assert not Path("a/recorded-checks.csv").exists()
    return " ".join(result.stderr.split())


def waiting(*flags):
    cli_json(*WORDS, *flags)
    return [*column("a/to-check.csv", "expert_answer")]


OURS, TRUTH = column(TRAPS / "labels.csv"), column(TRAPS / "truth.csv", "truth")
RIGHT = {f"t{n}": "ab"[n % 2] for n in range(1000)}
VERDICTS = {task: "yes" if OURS[task] == TRUTH[task] else "no" for task in OURS}


class TestWhoseColumn:
    @pytest.mark.parametrize("begun", [False, True])
    @pytest.mark.parametrize(
        ("checked", "named"),
        [
            ("checked_beside_ours.csv", ["'label'", "'expert_label'"]),
            ("checked_yes_or_no.csv", ["'label'", "'correct'"]),
            ("labels.csv", ["labels under audit"]),
            ("checked_with_remarks.csv", ["'unsure'", "?", "--class"]),
        ],
    )
    def test_a_sheet_that_is_not_just_the_experts_answers_is_refused(self, checked, named, begun):
        if begun:
            waiting()
        message = refusal(*WORDS, "--checked", checked)
        assert [name for name in named if name not in message] == []
        assert Path("a").exists() == begun

    @pytest.mark.parametrize("name", ["second_opinion", "ok", "Bemerkung", "expert_answer"])
    def test_our_labels_beside_any_column_are_not_the_experts(self, name):
        cells = {} if name == "expert_answer" else {waiting()[0]: "I would say billing"}
        checked = sheet(waiting(), label=OURS, **{name: cells})
        assert f"'label' beside '{name}'" in refusal(*WORDS, "--checked", checked)

    def test_one_correction_does_not_make_our_column_the_experts(self):
        tasks = waiting()
        wrong = next(task for task in tasks if VERDICTS[task] == "no")
        checked = sheet(tasks, label=OURS | {wrong: TRUTH[wrong]}, stimmt=VERDICTS)
        assert "'label' beside 'stimmt'" in refusal(*WORDS, "--checked", checked)

    def test_a_copy_of_the_labels_is_refused_even_with_the_round_corrected(self):
        assert "copy" in refusal(*WORDS, "--checked", sheet(OURS, label=OURS))
        corrected = OURS | {task: TRUTH[task] for task in waiting()}
        assert "copy" in refusal(*WORDS, "--checked", sheet(OURS, label=corrected))

    def test_a_correction_that_was_not_asked_for_does_not_make_a_copy_the_experts(self):
        asked = waiting()
        extra = next(task for task in OURS if task not in asked and VERDICTS[task] == "no")
        assert "copy" in refusal(
            *WORDS, "--checked", sheet(OURS, label=OURS | {extra: TRUTH[extra]})
        )

    @pytest.mark.parametrize("flag", ["--checked", "--truth"])
    def test_an_audits_output_and_the_labels_themselves_are_no_expert(self, flag):
        cli_json("audit", "labels.csv", "--checks", 20, "--out", "m", "--truth", "truth.csv")
        assert "'label' beside 'checked'" in refusal(*WORDS, flag, "m/labels.csv")
        assert "cannot check themselves" in refusal(*WORDS, flag, "labels.csv")

    @pytest.mark.parametrize(
        "columns",
        [
            {"expert_answer": TRUTH},
            {"label": OURS, "Expert Answer": TRUTH, "correct": VERDICTS},
            {"label": TRUTH},
            {"expert_answer": {}, "label": TRUTH},
            {"label": TRUTH, "checked_by": dict.fromkeys(TRUTH, "ann")},
            {"label": OURS, "truth": TRUTH},
            {"Urteil": TRUTH},
        ],
        ids=",".join,
    )
    def test_the_experts_answers_are_used(self, columns):
        done = []
        while tasks := waiting():
            done += tasks
            summary = cli_json(*WORDS, "--checked", sheet(done, **columns))
        assert summary["corrected"] == sum(VERDICTS[task] == "no" for task in done) > 0
        assert column("a/labels.csv") == OURS | {task: TRUTH[task] for task in done}

    def test_an_expert_may_agree_with_every_label_beside_the_columns_shown(self):
        texts = {task: f"about {task}" for task in OURS}
        tasks = waiting("--tasks", sheet(OURS, "tasks.csv", text=texts))
        summary = cli_json(*WORDS, "--checked", sheet(tasks, text=texts, label=OURS))
        assert (summary["status"], summary["corrected"]) == ("certified", 0)

    def test_the_unfilled_list_holds_no_answers(self):
        tasks = waiting()
        summary = cli_json(*WORDS, "--checked", shutil.copy("a/to-check.csv", "sheet.csv"))
        assert (summary["checks"], summary["to_check"]) == (0, len(tasks))

    def test_a_declared_class_is_an_answer_from_then_on(self):
        first, second, *_ = waiting()
        checked = sheet([first], expert_answer={first: "refund"})
        assert "'refund'" in refusal(*WORDS, "--checked", checked)
        assert cli_json(*WORDS, "--checked", checked, "--class", "refund")["corrected"] == 1
        later = adaptive.audit("labels.csv", "a", accuracy=0.95, checked={second: "Refund"})
        assert later.summary["corrected"] == 2


class TestWhichLabels:
    MEASURE = ("--checks", 5, "--out", "a", "--truth", "truth.csv")

    def assert_unchecked_labels_stand(self, file, name, *flags):
        cli_json("audit", file, *self.MEASURE, *flags)
        checked = column("a/labels.csv", "checked")
        fixed = {task: TRUTH[task] for task in checked if checked[task] != "no"}
        assert (len(fixed), column("a/labels.csv")) == (5, column(file, name) | fixed)

    def test_a_label_beside_a_prediction_is_refused(self):
        message = refusal("audit", "labels_beside_prediction.csv", *self.MEASURE)
        assert "'prediction', 'label'" in message
        assert "--label-column" in message

    @pytest.mark.parametrize("name", ["label", "prediction"])
    def test_the_chosen_column_is_audited(self, name):
        file = "labels_beside_prediction.csv"
        self.assert_unchecked_labels_stand(file, name, "--label-column", name)

    def test_a_label_beside_probabilities_is_audited(self):
        self.assert_unchecked_labels_stand("labels_beside_probabilities.csv", "label")

    def test_probabilities_alone_give_the_likeliest_class_and_name_the_others(self):
        labels = {"task": ["a", "b"], "p_cat": [0.7, 0.6], "p_dog": [0.3, 0.4]}
        adaptive.audit(labels, "a", accuracy=1, checked={"a": "cat", "b": "dog"})
        assert column("a/labels.csv", "checked") == {"a": "confirmed", "b": "corrected"}


class TestASecondAudit:
    def test_corrected_labels_get_a_fresh_draw(self):
        ours = RIGHT | {f"t{n}": "b" for n in range(0, 600, 2)}
        truth = sheet(ours, "right.csv", truth=RIGHT)
        first = ("audit", sheet(ours, label=ours), "--checks", 500, "--out", "m")
        cli_json(*first, "--truth", truth)
        cli_json("audit", "m/labels.csv", "--accuracy", 0.95, "--out", "a", "--truth", truth)
        assert sum(label != RIGHT[t] for t, label in column("a/labels.csv").items()) <= 50

    def test_only_the_very_same_audit_has_the_same_draw(self):
        def drawn(labels, out, checks=50):
            return set(adaptive.audit(labels, out, checks=checks).to_check)

        frame = pd.DataFrame({"task": [*RIGHT], "label": [*RIGHT.values()]})
        first = drawn(frame, "a")
        assert drawn(frame[::-1], "reversed") == first
        nothing_corrected = adaptive.audit(frame, "a", checks=50, truth=RIGHT)
        assert nothing_corrected.summary["corrected"] == 0
        others = [
            drawn("a/labels.csv", "output"),
            drawn(frame, "other terms", checks=51),
            drawn(frame.assign(confidence=frame.task.isin(first) * 1.0), "other confidences"),
            drawn(frame[frame.task != min(first)], "fewer tasks"),
        ]
        assert max(len(first & other) for other in others) < 10


@pytest.mark.parametrize("confidence", [None, 0.0, 0.5, 0.8, 0.94, 1.0, "spread"])
def test_500_right_labels_take_at_most_110_checks(confidence):
    labels = {f"t{n}": "abc"[n % 3] for n in range(500)}
    sure = {t: n / 500 if confidence == "spread" else confidence for n, t in enumerate(labels)}
    sheet(
        labels, "labels.csv", label=labels, **({} if confidence is None else {"confidence": sure})
    )
    summary = cli_json(*WORDS, "--checked", sheet(waiting(), expert_answer=labels))
    assert summary["status"] == "certified"
    assert summary["checks"] <= 110


class TestChains:
    """Labels go through audits of all kinds. Each one's input is made from the one before."""

    LEVEL, TASKS, CHAINS = 0.9, 120, 30

    def sheet_of(self, rng, tasks, ours, truth):
        """As an expert may send it back, with its kind."""
        verdicts = {task: "yes" if ours[task] == truth[task] else "no" for task in ours}
        kinds = {
            "filled in": (tasks, {"expert_answer": truth}),
            "headed label": (tasks, {"label": truth}),
            "half done": (tasks[: len(tasks) // 2 + 1], {"expert_answer": truth}),
            "beside ours": (tasks, {"label": ours, "expert_answer": truth}),
            "own heading": (tasks, {"label": ours, "mine": truth}),
            "verdicts": (tasks, {"label": ours, "fine": verdicts}),
            "remarks": (tasks, {"expert_answer": truth | {tasks[0]: "unsure"}}),
            "our file": (ours, {"label": ours}),
            "our file, edited": (ours, {"label": ours | {task: truth[task] for task in tasks}}),
        }
        kind = str(rng.choice([*kinds]))
        rows, columns = kinds[kind]
        return kind, {"task": [*rows]} | {n: [c[t] for t in rows] for n, c in columns.items()}

    def run(self, rng, labels, out, truth, refused):
        terms = {"checks": int(rng.choice([20, 60]))} if rng.random() < 0.4 else {"accuracy": 0.9}
        terms["level"], ours = self.LEVEL, column(labels)
        if rng.random() < 0.5:
            return adaptive.audit(labels, out, truth=truth, **terms)
        result = adaptive.audit(labels, out, **terms)
        while result.to_check:
            kind, checked = self.sheet_of(rng, result.to_check, ours, truth)
            try:
                result = adaptive.audit(labels, out, checked=checked, **terms)
            except InputError:
                refused[kind] += 1
        return result

    def next_input(self, rng, out):
        """The output as it is, or shuffled and bare, or with the checked labels made the surest."""
        labels, marks = column(out / "labels.csv"), column(out / "labels.csv", "checked")
        sure = {task: 0.5 if mark == "no" else 1 for task, mark in marks.items()}
        if not (way := rng.integers(3)):
            return out / "labels.csv"
        more = {"confidence": sure} if way == 2 else {}
        return sheet(rng.permutation([*labels]), out / "next.csv", label=labels, **more)

    def test_false_promises_stay_within_the_level(self):
        rng, broken, refused = np.random.default_rng(0), Counter(), Counter()
        for chain in range(self.CHAINS):
            truth = {f"c{chain}t{n}": "ab"[n % 2] for n in range(self.TASKS)}
            wrong = rng.choice([*truth], rng.integers(13, 60), replace=False)
            ours = truth | {task: "ab"[truth[task] == "a"] for task in map(str, wrong)}
            labels = sheet(ours, f"{chain}.csv", label=ours)
            for step in range(3):
                result = self.run(rng, labels, out := Path(f"{chain}-{step}"), truth, refused)
                final = column(out / "labels.csv")
                assert set(final.values()) == {"a", "b"}
                right = sum(final[task] == truth[task] for task in truth) / self.TASKS
                promised = json.loads((out / "certificate.json").read_text())["accuracy_at_least"]
                assert promised == result.accuracy_at_least
                broken[step] += right < promised
                labels = self.next_input(rng, out)
        # The chains are independent, so each step's count is at most binomial.
        assert max(broken.values()) <= binom.ppf(0.99, self.CHAINS, 1 - self.LEVEL)
        assert {"own heading", "verdicts", "remarks", "our file"} <= set(refused)
        assert not {"filled in", "headed label", "half done", "beside ours"} & set(refused)
