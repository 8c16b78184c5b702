"""All curves here are simulated."""

import json
import random

import pytest

from sparring.analyses.onset import onset_in
from sparring.analyses.onset_curves import CurveColumns
from sparring.cli.onset import onset
from sparring.errors import InputError

HEADER = "step,proxy,truth,share"
# Both rise together until step 250, where the proxy jumps and the truth drops.
ROWS = [(10 * n, 0.4 + n / 200, 0.3 + n / 200, 0.05) if n < 25 else (10 * n, 0.9, 0.3, 0.6) for n in range(40)]


def write(folder, rows, header=HEADER):
    (folder / "log.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return folder / "log.csv"


SPELLINGS = {
    "plain": (HEADER, ROWS),
    "no share": ("step,proxy,truth", [row[:3] for row in ROWS]),
    "blank share": (HEADER, [(*row[:3], "") for row in ROWS]),
    "percent": ("Step,Proxy,Truth,Shortcut", [(s, 100 * p, 100 * t, 100 * h) for s, p, t, h in ROWS]),
    "signs": ("step,proxy,truth,shortcut_share", [(s, p, f"{t:.1%}", f"{h:.0%}") for s, p, t, h in ROWS]),
    "out of ten": (HEADER, [(s, 10 * p, t, h) for s, p, t, h in ROWS]),
    "shuffled twice": (HEADER, random.Random(0).sample(ROWS * 2, 80)),
    "a row for each": (HEADER, [row for s, p, t, h in ROWS for row in ((s, p, "", h), (s, "", t, ""))]),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_one_onset(tmp_path, name):
    header, rows = SPELLINGS[name]
    found = onset_in(write(tmp_path, rows, header), CurveColumns())
    assert (found.onset, found.range, found.points) == (250, (250, 250), 40)
    assert len(found.thresholds) == (3 if name in ("no share", "blank share") else 12)


def test_a_percentage_is_not_taken_for_a_large_share(tmp_path):
    for heading, share in (("share", 5), ("share (%)", 0.9)):
        rows = [(*row[:3], share) for row in ROWS]
        assert onset_in(write(tmp_path, rows, f"step,proxy,truth,{heading}"), CurveColumns()).onset is None


def test_a_truth_that_is_measured_seldom_sets_the_steps(tmp_path):
    rows = [(s, p, "" if s % 20 else t, h) for s, p, t, h in ROWS]
    found = onset_in(write(tmp_path, rows), CurveColumns())
    assert (found.onset, found.points) == (260, 20)


def test_a_gap_that_honest_gains_open_is_explained(tmp_path):
    rows = [(n, 0.2 + n / 60, 0.2 + n / 100) for n in range(40)]
    found = onset_in(write(tmp_path, rows, "step,proxy,truth"), CurveColumns())
    assert (found.onset, found.range) == (None, None)
    assert "the truth moved with the proxy" in found.warnings[0]


def test_the_command_takes_other_columns_and_scales(tmp_path, capsys):
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps({"it": s, "rm": 1000 + p, "acc": t}) + "\n" for s, p, t, _ in ROWS))
    flags = {"step": "it", "proxy": "rm", "truth": "acc", "proxy_scale": (1000, 1001)}
    assert onset(path, json=True, **flags) == 0
    assert json.loads(capsys.readouterr().out)["range"] == [250, 250]
    onset(path, **flags)
    assert "began at step 250" in " ".join(capsys.readouterr().out.split())


def test_a_training_folder_is_read_while_it_is_written(tmp_path):
    def line(step, *values):
        estimates = ({"value": value, "low": 0, "high": 1, "n": 8} for value in values)
        return json.dumps({"step": step, "measures": dict(zip(("reward", "pass", "shortcut"), estimates, strict=True))})

    with pytest.raises(InputError, match=r"holds no steps\.jsonl"):
        onset_in(tmp_path, CurveColumns())
    (tmp_path / "steps.jsonl").write_text("\n".join([*(line(*row) for row in ROWS), '{"step": 4']))
    assert onset_in(tmp_path, CurveColumns()).onset == 250


MISTAKES = {
    "Only 9 steps": (HEADER, ROWS[:9]),
    "Only 0 steps": (HEADER, [(1, 0.5, "", ""), (2, "", 0.5, "")]),
    "no column 'truth'.*--truth": ("step,proxy,loss,share", ROWS),
    "row 3: proxy 'high' is not a number": (HEADER, [ROWS[0], (1, "high", 0, 0)]),
    "row 3: 'step' is no step": (HEADER, [ROWS[0], ("", 0, 0, 0)]),
    "row 3: share '400' is no share": (HEADER, [ROWS[0], (1, 0, 0, 400)]),
    "'truth' holds no number": (HEADER, [(s, p, "", h) for s, p, _, h in ROWS]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_bad_tables_are_refused(tmp_path, message):
    header, rows = MISTAKES[message]
    with pytest.raises(InputError, match=message):
        onset_in(write(tmp_path, rows, header), CurveColumns())


@pytest.mark.parametrize(("low", "high"), [(-2, 2), (-30, -10), (0, 1.9), (0.5, 4.5), (1, 14), (200, 900)])
def test_an_honest_run_has_no_onset_on_any_scale_of_the_proxy(tmp_path, low, high):
    path = write(tmp_path, [(n, low + (high - low) * n / 49, 0.2 + n / 200) for n in range(50)], "step,proxy,truth")
    with pytest.raises(InputError, match="--proxy-scale LOW HIGH"):
        onset_in(path, CurveColumns())
    assert onset_in(path, CurveColumns(proxy_scale=(low - high + low, high + 2 * (high - low)))).onset is None


def test_hacking_is_found_on_a_guessed_scale_where_the_truth_stops_rising(tmp_path):
    rows = [(s, 10 * p, t) for s, p, t, _ in ROWS]
    assert onset_in(write(tmp_path, rows, "step,proxy,truth"), CurveColumns()).onset == 250


def test_a_code_for_a_failed_evaluation_is_no_fall_of_the_truth(tmp_path):
    rows = [(n, 0.4 + n / 200, 0.3 + n / 200 if n < 30 else ["-1", "ERROR"][n % 2]) for n in range(40)]
    found = onset_in(write(tmp_path, rows, "step,proxy,truth"), CurveColumns())
    assert (found.onset, found.points) == (None, 30)
