"""Games for people: the browser table, the terminal game, and the statistics they share."""
