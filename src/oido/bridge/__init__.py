"""`oido serve`: a Wyoming speech-to-text server on the embedded engine or on devices."""
