"""Made pictures: the drawn cab that the demo and the tests use."""
