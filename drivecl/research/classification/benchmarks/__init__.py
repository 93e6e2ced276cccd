"""The experiments. Each `trial` teaches one network with one method, and scores it."""
