"""`audit` takes each form of labels that `aggregate` writes."""

import json

import adaptive

TASKS = [f"t{n}" for n in range(60)]


def test_a_rubric_with_probabilities(tmp_path):
    labels = tmp_path / "labels.csv"
    rows = (f"{task},tone,warm,0.9,0.1,0.9,,\n{task},spam,no,0.8,,,0.8,0.2\n" for task in TASKS)
    labels.write_text("task,question,label,confidence,p_cold,p_warm,p_no,p_yes\n" + "".join(rows))
    truth = {"task": TASKS, "tone": ["warm"] * 60, "spam": ["no"] * 60}
    assert adaptive.audit(labels, tmp_path / "a", accuracy=0.8, truth=truth).status == "certified"


def test_the_order_of_a_list_of_tags_is_no_error(tmp_path):
    labels = {task: '["rude","spam"]' if n % 2 else "[]" for n, task in enumerate(TASKS)}
    said = [
        "spam; rude" if n % 4 == 1 else json.dumps(["spam", "rude"] * (n % 2)) for n in range(60)
    ]
    said[0] = "spam"  # a list that no label has
    adaptive.audit(labels, tmp_path, checks=60)
    adaptive.audit(labels, tmp_path, checks=60, checked={"task": TASKS, "expert_answer": said})
    written = (tmp_path / "labels.csv").read_text()
    assert written.count("corrected") == 1
    assert 't0,"[""spam""]",corrected' in written
