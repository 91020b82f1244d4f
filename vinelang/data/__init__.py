"""Files, tables, returns and simulators, on pandas objects and with nothing of the language."""
