"""Many videos: whose they are, which are done, and spreading the rest over cores or machines."""
