"""One reader for each layout. Each takes what it recognises from a ``Download`` and adds it to the ``Findings``."""
