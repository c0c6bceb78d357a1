"""The papers' experiments. Each module is imported when it is used, and has `run(runner, data)`."""

STUDIES = ("cdira", "resvm", "kid3", "pqdaf", "compare")
