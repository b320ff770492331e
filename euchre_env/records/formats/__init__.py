"""The formats of records. Each reader turns a file into a `WrittenGame`."""
