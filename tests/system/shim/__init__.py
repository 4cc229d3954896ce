"""The shim must behave as Linux does, or the other system tests prove little about real hardware."""
