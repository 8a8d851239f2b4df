"""One reader for each layout. Each takes what it recognises from a ``Sources`` and adds it to the ``Inventory``."""
