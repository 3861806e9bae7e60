"""The `lime3d` command. Each subcommand is a module with `configure` and `run`."""
