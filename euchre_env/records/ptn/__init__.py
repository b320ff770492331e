"""PTN, the records of deals that Trickster Cards gives its players."""
