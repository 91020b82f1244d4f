"""Every verb and method, timed beside its peers: `python -m benchmarks.speed`."""
