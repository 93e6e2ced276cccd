"""What any command needs of its process: jobs, hardware, progress and Ctrl-C."""
