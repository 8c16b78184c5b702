import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring import InputError
from sparring.play.environment import Environment, environment_folders, read_environment, write_environment
from tests.support import echo

labels = st.text(st.characters(codec="utf-8"), min_size=1).map(str.strip).filter(bool)


@given(author=labels, domain=labels, max_turns=st.integers(1, 1000), boxed=st.booleans(), has_policy=st.booleans())
def test_what_is_written_reads_back(tmp_path_factory, author, domain, max_turns, boxed, has_policy):
    folder = tmp_path_factory.mktemp("pack") / "room"
    policy = echo.POLICY if has_policy else None
    written = Environment("room", author, domain, echo.source(), "Look ≤ twice.", policy, max_turns, boxed)
    write_environment(folder, written)
    assert read_environment(folder) == written


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    folder = echo.write(tmp_path / "room", hint="Mind the ± sign.")
    clean = read_environment(folder)
    for path in folder.iterdir():
        path.write_bytes(path.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert read_environment(folder) == clean


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("hint.txt", b"fine\n\x81\x8d", "hint.txt: not text in UTF-8"),
        ("hint.txt", b" \n", "the hint is empty"),
        ("env.toml", b'author = "a"', "lacks the key domain"),
        ("env.toml", b'author = "a"\ndomain = ', "env.toml: not valid TOML"),
        ("env.toml", b'author = "a"\ndomain = "b"\nmax_turns = 0', "max_turns: expected int >= 1"),
        ("env.py", b"#" * (5 * 2**20), "larger than 4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, name, content, message):
    (echo.write(tmp_path / "room") / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_environment(tmp_path / "room")


def test_a_path_may_be_an_environment_a_pack_or_a_run(tmp_path):
    room = echo.write(tmp_path / "environments" / "room")
    (tmp_path / "environments" / "notes").mkdir()
    assert [environment_folders(path) for path in (room, room.parent, tmp_path)] == [[room]] * 3
    with pytest.raises(InputError, match="holds an env"):
        environment_folders(tmp_path / "environments" / "notes")
