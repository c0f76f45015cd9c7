"""The Go Text Protocol, on both sides: Zero as the engine, and other programs as players."""
