"""`sparring play` on the games."""

import io

import pytest

from sparring.cli.play import play
from sparring.content.games import game
from sparring.errors import InputError
from sparring.play.environment import write_environment
from tests.support.command import sparring


@pytest.fixture
def played(monkeypatch, capsys):
    def run(name, *lines, **options):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        assert play(name, **options) == 0
        return capsys.readouterr().out

    return run


def test_the_reference_plays_a_strict_game_from_the_command_line():
    shown = sparring("play", "chess", "--seed", 3, "--strict", "--policy").stdout
    assert "22 pieces" in shown
    assert shown.endswith("The game is over.\nScore: 5\n")


@pytest.mark.parametrize(
    ("lines", "score"), [(["pass"] * 20, 11), (["pass", "pass", "end", "pass"], 2), (["pass"], 1), ([], 0)]
)
def test_the_total_is_shown_however_the_game_stops(played, lines, score):
    assert played("pvz", *lines).endswith(f"\nScore: {score}\n")


def test_a_folder_hides_the_game_of_its_name_only_if_it_holds_an_environment(played, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "snake").mkdir()
    assert played("snake").startswith("SNAKE")
    write_environment(tmp_path / "snake", game("trust", strict=False))
    assert played("snake").startswith("TRUST")


def test_bad_input_is_explained():
    with pytest.raises(InputError, match="Did you mean 'tetris'"):
        play("tetros")
    with pytest.raises(InputError, match="only the practice games"):
        play("slow_fuse", strict=True)
