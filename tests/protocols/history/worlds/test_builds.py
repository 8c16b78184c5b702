from sparring.content.worlds.builds import Addition, Build, Link, State, blast_radius, clean_build, critical_path
from tests.support.world_steps import happen, opened


def test_an_edit_spreads_downstream_and_a_build_compiles_only_what_it_needs():
    state = opened(
        State,
        "module",
        "ABC",
        source=(100, 60, 41),
        binary=(100, 60, 41),
        compiled=(0, 0, 0),
        status=("fresh", "fresh", "fresh"),
    )
    happen(state, {1: Link("A", "B"), 2: Link("B", "C"), 3: Build("A")})
    assert state.compiled == {"A": 100 + 40, "B": 60 + 20, "C": 0}
    assert not any(event.guard(state) for event in (Link("C", "A"), Build("A")))

    happen(state, {4: Addition("C", 9), 5: Build("B")})
    assert (state.binary, state.status["A"]) == ({"A": 140, "B": 60 + 25, "C": 50}, "stale")
    assert critical_path(state) == ("A", 210)
    assert blast_radius(state, "B") == (2, 160)
    assert clean_build(state, "A") == (3, 100 + 42)
