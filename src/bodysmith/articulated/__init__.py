"""Bodies as a shape and a pose: proposals that leave the span of the training scans."""
