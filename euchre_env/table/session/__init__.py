"""What happens at the table, apart from how it is asked for and how it is stored."""
