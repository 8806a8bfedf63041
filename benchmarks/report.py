"""The time and size of a finished run's report: `python benchmarks/report.py RUN`. It writes nothing."""

import sys

from timing import seconds

from bodysmith.report.page import PRIVATE, report_files
from bodysmith.study.run import REPORT, load_run

if __name__ == "__main__":
    run, files = load_run(sys.argv[1]), {}
    taken = seconds(lambda: files.update(report_files(run, run.metrics)), repeats=1)
    sizes = ", ".join(f"{name} {len(files[name]) / 1e6:.1f} MB" for name in (REPORT, PRIVATE))
    print(f"{len(run.arms)} arms, {len(run.bodies):,} bodies: {taken:.1f} s; {sizes}")
