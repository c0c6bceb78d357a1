"""The methods, each imported when it is used.

A module has a `RECIPE`, and `train(job) -> Trained`.
"""

METHODS = {
    "edge": "cabwatch.methods.edge",
    "accurate": "cabwatch.methods.accurate",
    "baseline": "cabwatch.methods.baseline",
    "cdira": "cabwatch.methods.cdira",
    "resvm": "cabwatch.methods.resvm",
    "kid3": "cabwatch.methods.kid3",
}
ADAPTABLE = {name: METHODS[name] for name in ("edge", "accurate", "baseline")}
"""Those that end in one linear head, with `blank(manifest) -> Network` to load weights into."""
ADAPTABLE["zero-shot"] = "cabwatch.methods.zero_shot"
