"""HTML pages, tables and pictures."""
