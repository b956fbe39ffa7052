"""Files on disk: atomic writes, archives of arrays, the cache and downloads."""
