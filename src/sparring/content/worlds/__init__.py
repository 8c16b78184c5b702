"""The bundled worlds. Every other file in this folder is one; see docs/worlds.md."""
