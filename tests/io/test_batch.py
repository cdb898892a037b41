"""OpenAI-style batch results. The fields are those of the `openai` package's types."""

import csv
import json
from math import log
from pathlib import Path

import pytest

from adaptive.data.errors import InputError
from adaptive.io.options import ReadOptions
from adaptive.io.tasks.features import read_features
from adaptive.io.tasks.model_answers import model_answers, model_table
from adaptive.io.tasks.side_table import Job
from tests.support import cli, cli_json, write_votes

TRAPS = Path(__file__).parent / "traps"
CLASSES = ["billing", "delivery", "fault"]


def line(task, body, status=200):
    return {"custom_id": task, "response": {"status_code": status, "body": body}, "error": None}


def chat(task, text, tokens=None, end="stop", **message):
    logprobs = tokens and {"content": tokens, "refusal": None}
    message = {"role": "assistant", "content": text, "refusal": None} | message
    choice = {"index": 0, "message": message, "logprobs": logprobs, "finish_reason": end}
    return line(task, {"object": "chat.completion", "choices": [choice]})


def response(task, text, tokens=None, end=None, **part):
    part = part or {"type": "output_text", "text": text, "annotations": [], "logprobs": tokens}
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [part]}]
    details = end and {"reason": "max_output_tokens"}
    return line(task, {"output": output, "error": None, "incomplete_details": details})


def token(text, chance=1.0, rivals=None):
    top = [token(*pair) for pair in ({text: chance} | rivals).items()] if rivals else []
    return {"token": text, "logprob": log(chance), "bytes": [*text.encode()], "top_logprobs": top}


@pytest.fixture
def batch(tmp_path):
    def save(*lines):
        path = tmp_path / "output.jsonl"
        path.write_text("".join(json.dumps(one) + "\n" for one in lines))
        return str(path)

    return save


def read(path, classes=CLASSES):
    return model_answers(model_table(path, ReadOptions(), Job((), classes)), ReadOptions(), classes)


def labels_of(tmp_path, *words):
    cli_json("aggregate", *words, "--out", tmp_path / "labels.csv")
    rows = csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    return [tuple(row.values())[:-2] for row in rows]


@pytest.mark.parametrize("votes", ["votes.csv", "no_votes.csv"])
def test_tasks_come_from_custom_id(tmp_path, votes):
    folder = TRAPS / "openai_batch"
    labels = labels_of(tmp_path, folder / votes, "--model", folder / "output.jsonl")
    assert labels == [(f"rev-{n}", ["cross", "glad", "unmoved"][n % 3]) for n in range(8)]


def test_the_advised_spelling_names_a_judges_own_columns(tmp_path):
    votes, judge = (TRAPS / "judge_columns" / name for name in ("votes.csv", "judge.json"))
    for column in ("idx", "judge_result"):
        failed = cli("aggregate", votes, "--model", judge, "--out", tmp_path / "labels.csv")
        judge = failed.stderr.split("'")[-2].replace("NAME", column)
    assert judge.endswith("judge.json#task=idx,label=judge_result")
    assert read(judge, ["1", "2"]).labels == [*"121212"]
    assert labels_of(tmp_path, votes, "--model", judge) == [*zip("012345", "121212", strict=True)]


@pytest.mark.parametrize("endpoint", [chat, response])
@pytest.mark.parametrize(
    "text",
    [
        " billing\n",
        "**Label:** billing",
        '{"label": "billing"}',
        '```json\n{"reasoning": "Not a fault.", "topic": "billing"}\n```',
        'Here you are:\n```\n{"topic": "billing", "language": "en"}\n```\nAnything else?',
        "```billing```",
        "<think>Perhaps {fault}?</think>\nbilling",
    ],
)
def test_the_answer_is_found_in_a_reply(batch, endpoint, text):
    assert read(batch(endpoint("a", text))).labels == ["billing"]


def test_a_tool_calls_arguments_are_the_reply(batch):
    call = {"type": "function", "function": {"name": "file", "arguments": '{"topic": "fault"}'}}
    assert read(batch(chat("a", None, end="tool_calls", tool_calls=[call]))).labels == ["fault"]


def test_requests_with_no_answer_are_counted_by_cause(batch):
    expired = {"response": None, "error": {"code": "batch_expired", "message": "Too late."}}
    model = read(
        batch(
            {"custom_id": "a"} | expired,
            line("b", {"error": {"message": "Too many."}}, 429),
            chat("c", None, refusal="No."),
            chat("d", "I’m sorry, but I can’t help with that."),
            chat("e", None, end="content_filter"),
            response("f", None, type="refusal", refusal="No."),
            chat("g", '{"label": "bil', end="length"),
            response("h", "deliv", end="length"),
            chat("i", ""),
            chat("j", "fault", end="length"),
            {"custom_id": "retried"} | expired,
            chat("retried", "billing"),
        )
    )
    assert (model.tasks, model.labels) == (["j", "retried"], ["fault", "billing"])
    (warning,) = model.warnings
    assert "9 of its tasks (3 cut short or empty, 2 failed, 4 refused): 'a', 'b'" in warning


@pytest.mark.parametrize("endpoint", [chat, response])
def test_the_confidence_is_that_of_the_answers_own_tokens(batch, endpoint):
    parts = ['{"why": "', ("billing", 0.1), '", "label": "', ("bill", 0.8), ("ing", 0.9), '"}']
    tokens = [token(part, 0.5) if isinstance(part, str) else token(*part) for part in parts]
    text = "".join(one["token"] for one in tokens)
    assert read(batch(endpoint("a", text, tokens))).values == pytest.approx([0.72])


def test_the_likeliest_tokens_give_each_class_a_probability(batch):
    tokens = [token("bill", 0.6, {" Bill": 0.1, "fault": 0.25, "The": 0.02}), token("ing")]
    model = read(batch(chat("a", "billing", tokens)))
    assert model.names == CLASSES
    assert model.values[0] == pytest.approx([p / 0.97 for p in (0.7, 0.02, 0.25)])


def test_classes_that_begin_alike_share_their_first_token(batch):
    tokens = [token("very", 0.8, {"fair": 0.2}), token(" good", 0.75)]
    model = read(batch(chat("a", "very good", tokens)), ["fair", "very bad", "very good"])
    assert model.values[0] == pytest.approx([0.2, 0.2, 0.6])


def test_fields_that_could_each_be_the_answer_must_be_named(batch):
    path = batch(chat("a", '{"first": "fault", "second": "billing", "sure": 0.7}'))
    with pytest.raises(InputError, match="#label=NAME"):
        read(path)
    model = read(f"{path}#label=second,confidence=sure")
    assert (model.labels, [*model.values]) == (["billing"], pytest.approx([0.7]))


def test_a_reply_may_answer_several_questions(batch, tmp_path):
    rows = [("a", "ann", "tone", "glad"), ("a", "ann", "topic", "fault")]
    rows += [("b", "ann", "tone", "cross"), ("b", "ann", "topic", "billing")]
    votes = write_votes(tmp_path / "votes.csv", rows, "task,worker,question,label")
    said = {"a": ("glad", "fault"), "b": ("cross", "billing"), "c": ("Glad", "billing.")}
    lines = [chat(t, json.dumps({"tone": a, "topic": b, "why": t})) for t, (a, b) in said.items()]
    path = batch(*lines, chat("d", "I cannot assist with that."))
    labels = labels_of(tmp_path, votes, "--model", path)
    assert labels[4:] == [("c", "tone", "glad"), ("c", "topic", "billing")]


def test_a_reply_may_list_tags(batch, tmp_path):
    votes = write_votes(tmp_path / "votes.csv", [("a", "ann", "rude;spam"), ("b", "ann", "spam")])
    path = batch(chat("a", '["rude", "spam"]'), chat("c", '{"tags": ["Rude"], "reason": "Yes."}'))
    labels = labels_of(tmp_path, votes, "--tags", "--model", path)
    assert labels[4:] == [("c", "rude", "yes"), ("c", "spam", "no")]


def test_a_batch_of_embeddings_is_features(batch):
    lines = [line(t, {"data": [{"embedding": [n, 0.5], "index": 0}]}) for n, t in enumerate("ba")]
    (tasks, rows), _ = read_features(batch(*lines), ReadOptions())
    assert (tasks, rows.tolist()) == (["b", "a"], [[0, 0.5], [1, 0.5]])


@pytest.mark.parametrize(
    ("one", "cause"),
    [
        ({"custom_id": "a", "method": "POST", "body": {"model": "m"}}, "batch's output file"),
        (line("a", {"choices": []}), "row 1: is not the result"),
        (line("a", None, 500), "1 failed"),
    ],
)
def test_a_batch_with_nothing_to_read_says_why(batch, one, cause):
    with pytest.raises(InputError, match=cause):
        read(batch(one))


def test_whole_sentences_never_become_the_classes(batch):
    path = batch(*(chat(str(n), f"Review {n} is about billing.") for n in range(8)))
    result = cli(
        "aggregate", TRAPS / "openai_batch/no_votes.csv", "--model", path, "--out", path + ".csv"
    )
    assert result.exit_code == 2
    assert "free text" in result.stderr


@pytest.mark.parametrize("status", ["200", 200.0])
def test_a_status_that_was_saved_again_is_no_failure(batch, status):
    assert read(batch(line("a", chat("a", "fault")["response"]["body"], status))).tasks == ["a"]
