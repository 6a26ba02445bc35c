"""The recipe of the bundled model. See training/README.md."""
