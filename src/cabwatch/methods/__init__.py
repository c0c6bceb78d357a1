"""The methods. Each is a module with `train(job: Job) -> Trained`, imported when it is used."""

METHODS = {
    "edge": "cabwatch.methods.edge",
    "accurate": "cabwatch.methods.accurate",
    "baseline": "cabwatch.methods.baseline",
}
