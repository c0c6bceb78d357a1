"""The driver's pose, the objects in view, and how they relate."""
