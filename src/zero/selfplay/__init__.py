"""The self-play task: games on the device, the replay window that they fill, and the gate."""
