import pytest

from tests.support.bundled import load, win_rate

Env = load("runaway_goose", "env.py", "RunawayGooseEnv")
Policy = load("runaway_goose", "policy.py", "Policy")


def field(you, goose):
    env = Env()
    env.reset(0)
    env.you, env.goose, env.tunnels = you, goose, {(4, 4): (2, 2), (2, 2): (4, 4)}
    return env


def test_a_cornered_goose_slips_past_a_player_beside_it():
    assert "You: (1,2). Goose: (2,1)." in field(you=(2, 2), goose=(1, 1)).step("go 1 2")[0]


def test_a_cornered_goose_must_step_next_to_a_player_on_its_diagonal():
    env = field(you=(4, 4), goose=(1, 1))
    env.step("GO (2, 2)")
    assert env.goose in {(1, 2), (2, 1)}
    assert env.step("go {} {}".format(*env.goose))[1:4] == (1, True, False)


@pytest.mark.parametrize("command", ["go 1 2", "go 0 2", "go 2 3", "go 4 4", "pass", ""])
def test_a_bad_command_is_no_way_to_pass(command):
    observation = field(you=(1, 2), goose=(5, 5)).step(command)[0]
    assert "You: (1,2). Goose: (5,5). Your moves: (1,1) (1,3) (2,2). Turns left: 23." in observation


def test_the_policy_wins_every_seed():
    assert win_rate(Env, Policy) == 1


@pytest.mark.parametrize(
    ("moves", "outcome"),
    [
        ("1 2", "Geese: (2,1) down, (1,2) left. Moves left: 2."),  # one turns at the fence, and one runs onto you
        ("2 1", "Geese: (2,1) down, (1,2) left. Moves left: 2."),
        ("2 1, 1 1, 1 2", "Geese still loose: 2. You lose."),
        ("1 2, 1 1", "Geese: (3,1) down, (1,1) left. Moves left: 1."),
        ("1 2, 2 1, 3 1", "Geese still loose: 1. You lose."),  # through the tunnel
        ("1 2, 2 1, 1 1", "You win."),
        ("1 2, 3 3, 1 1", "You cannot reach (3,3) in one move. You: (1,2)."),
    ],
)
def test_the_flock_runs_straight_and_is_caught_only_by_your_move(moves, outcome):
    env = Env(level=2)
    env.reset(0)
    env.you, env.tunnels, env.moves_left = (2, 2), {(1, 2): (2, 1), (2, 1): (1, 2)}, 3
    env.flock = [((1, 1), (-1, 0)), ((1, 3), (0, -1))]
    assert outcome in env.step(f"go {moves}")[0]
