"""Results as text, for the terminal, a task's log and `print`."""
