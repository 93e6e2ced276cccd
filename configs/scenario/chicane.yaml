# Barriers close one lane and then the other.
name: chicane
