"""Times xregr against its peers, warm, and prints Markdown."""

import time


def best_time(job, budget=3.0, most=15):
    """The quickest of several runs. A job quicker than the budget gets a warm-up run first."""
    times = []
    while len(times) < most and (sum(times) < budget or (len(times) < 2 and times[0] < 20)):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds(value):
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1e3:.3g} ms"


def header():
    print("| Job | xregr | Fastest peer | Its time | Speed-up |\n|---|---|---|---|---|")


def compare(name, job, peers, scale=1):
    """Print a row. `peers` maps names to jobs that do one `scale`-th of the work."""
    job()
    own = best_time(job)
    theirs, peer = min((best_time(run) * scale, label) for label, run in peers.items())
    ratio = theirs / own
    row = [
        name,
        seconds(own),
        peer,
        seconds(theirs),
        f"{ratio:.3g}x" if ratio < 1e3 else f"{ratio:.0f}x",
    ]
    print(f"| {' | '.join(row)} |", flush=True)
    return own
