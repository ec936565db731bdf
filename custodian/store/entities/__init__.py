"""The tables of entities, their names and their relations."""
