"""The methods, each imported when it is used.

A module has `train(job) -> Trained`, and `blank(manifest) -> Network` to load saved weights into.
"""

METHODS = {
    "edge": "cabwatch.methods.edge",
    "accurate": "cabwatch.methods.accurate",
    "baseline": "cabwatch.methods.baseline",
}
MODULES = METHODS | {"zero-shot": "cabwatch.methods.zero_shot"}
"""With the one that is built and not trained."""
