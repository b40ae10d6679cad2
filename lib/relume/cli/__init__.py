"""The `relume` command: one module a command, and the only place that knows a flag's name."""
