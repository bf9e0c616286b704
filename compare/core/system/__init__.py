"""The machine: folders, files, sockets, cores and the terminal."""
