import pytest

from sparring import InputError
from sparring.export.formats import export_run
from sparring.export.request import Options
from sparring.play.environment import environment_folders, read_environment
from tests.support.command import sparring_json
from tests.support.exports import read_rows

TAUGHT = {"quotes", "mentions", "muses"}


def names(pack):
    return {folder.name for folder in environment_folders(pack)}


def test_the_pack_is_what_was_played_less_the_void(duel, tmp_path):
    given = duel[0].folder.parent / "pack"
    export_run(duel[0].folder, "environments", tmp_path)
    assert names(tmp_path) == names(given) - {"crashes"}
    assert all(read_environment(tmp_path / name) == read_environment(given / name) for name in names(tmp_path))
    index = {
        row["path"]: (row["pass_rate"], row["lift"], row["plays"]) for row in read_rows(tmp_path / "environments.jsonl")
    }
    assert (index["easy"], index["quotes"], index["outage"]) == ((1, 0, 2), (0, 0.5, 2), (0, 0, 1))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"model": ("ash",), "min_lift": 1}, TAUGHT),
        ({"model": ("ash",), "max_pass": 0}, TAUGHT | {"hard"}),  # it has no play of `outage`
        ({"model": ("=birch",), "min_pass": 0.5}, {"easy"}),
        ({"min_pass": 0.5, "max_pass": 0.5}, {"stumbles"}),
    ],
)
def test_filters_read_the_learners_plays(duel, tmp_path, options, expected):
    export_run(duel[0].folder, "environments", tmp_path, Options(**options))
    assert names(tmp_path) == expected


def test_a_filter_that_nothing_passes_is_an_error(duel, tmp_path):
    with pytest.raises(InputError, match="no admitted environment that passes the filters, of 7"):
        export_run(duel[0].folder, "environments", tmp_path, Options(("=birch",), min_lift=0.1))


def test_the_command_splits_and_a_second_export_leaves_nothing_of_the_first(duel, tmp_path):
    export_run(duel[0].folder, "environments", tmp_path, Options(held_out=0.5))
    held = names(tmp_path / "test")
    filters = ("-m", "ash", "--max-pass", 0, "--held-out", 0.5)
    said = sparring_json("export", duel[0].folder, "--format", "environments", "--out", tmp_path, *filters)
    kept = TAUGHT | {"hard"}
    assert (names(tmp_path / "test"), names(tmp_path / "train")) == (kept & held, kept - held)
    assert said["counts"] == {"train": len(kept - held), "test": len(kept & held), "filtered_out": 3}
    assert said["rows"] == 4 and "is incomplete" in said["warnings"][0]


def test_the_held_out_share_is_about_right_and_only_grows():
    tasks = [f"ash-causal-{number}" for number in range(2000)]
    few, more = ({task for task in tasks if Options(held_out=share).holds_out(task)} for share in (0.1, 0.3))
    assert few < more and abs(len(few) - 200) < 45 and abs(len(more) - 600) < 65
