"""Models, training, evaluation and reports."""
