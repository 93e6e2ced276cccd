"""What steers: the protocol of a policy, and a file for each kind."""
