"""The REPL. `loop` reads and runs entries; `prompt` and the modules that it imports are the line editor."""
