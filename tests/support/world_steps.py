"""Steps a world's state directly, apart from the replay engine."""


def opened(state_class, kind, names, **values):
    """The first state of a world with one kind of entity. Each variable gives a value for each name."""
    state = state_class({kind: list(names)}, {key: dict(zip(names, each, strict=True)) for key, each in values.items()})
    state.now = 1
    return state


def happen(state, events):
    """Apply events, given by record number. Each must pass its guard and leave the state sound."""
    for state.record, event in events.items():
        assert event.guard(state), event
        event.apply(state)
        assert state.invariant(), event


def advance(state, periods=1):
    """End that many periods."""
    for _ in range(periods):
        state.close()
        state.now += 1
