"""Submodular subset selection: arrays in, indices out.

Equation numbers follow Brahma and Othon, "Subset Replay based Continual Learning for Scalable
Improvement of Autonomous Systems", CVPR Workshops 2018.
"""

from drivecl.selection.partitions import share_out, steering_bins
from drivecl.selection.subset import select, tf_idf

__all__ = ["select", "share_out", "steering_bins", "tf_idf"]
