"""One reader for each family of files. ``alzoo.imaging.reading`` chooses between them."""
