"""Impl folders: finding them, locking them and building their environments."""
