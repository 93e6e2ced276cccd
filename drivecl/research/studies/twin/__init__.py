"""`study twin`: the method for footage, tried where the true world is known."""
