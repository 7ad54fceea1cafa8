"""The application, shared by the daemon and `replay`: gather facts, step, commit."""
