"""Files and folders → their text, which remembers its lines or pages."""
