"""The rows of bench/versus that time the program, the Python package and the server."""
