"""Each protocol's records as rollouts."""

import importlib
import pkgutil

READERS = {
    each.name: importlib.import_module(f"{__name__}.{each.name}").READER for each in pkgutil.iter_modules(__path__)
}
