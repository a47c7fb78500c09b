"""What a later version must keep: the interface, and the homes of every format so far."""
