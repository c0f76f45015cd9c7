"""Devices, hosts, files and logs. Knows nothing of Go."""
