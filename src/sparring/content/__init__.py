"""The bundled tasks: environments, worlds, games, problems and pipelines."""
