"""Each protocol's records as rollouts."""

from sparring.train.export.readers import duel, evolve, history, pipeline, practice, probe

READERS = {
    "duel": duel.READER,
    "evolve": evolve.READER,
    "history": history.READER,
    "pipeline": pipeline.READER,
    "practice": practice.READER,
    "probe": probe.READER,
}
