"""The table's database."""
