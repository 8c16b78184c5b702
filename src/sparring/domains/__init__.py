"""The format of a domain, which `import` writes and `check` and `tools` read, and the processes that run its tools."""
