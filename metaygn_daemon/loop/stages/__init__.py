"""One module per stage. Each has `run(context)`."""
