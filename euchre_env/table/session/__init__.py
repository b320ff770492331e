"""A game at the table, and what each person is shown of it."""
