"""Reference players, one file a game: a competent `Policy` and a `RandomPolicy`. Each is sent as source."""
