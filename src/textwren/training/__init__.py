"""What all learners share: splits, the training loop, calibration and metrics."""
