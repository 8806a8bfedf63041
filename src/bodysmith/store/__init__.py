"""Files on a disk or an object store, written so that an interrupted job can resume."""
