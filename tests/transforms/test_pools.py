import os
from concurrent.futures import ThreadPoolExecutor

import psutil

from imgsum.transforms.pools import Pool


def test_a_pool_stops_the_processes_that_any_thread_started_and_no_other_pools():
    ours, theirs = (Pool(2, processes=True, owner=owner) for owner in (1, 2))
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        our_worker, their_worker = (
            thread.submit(pool.executor).result().submit(os.getpid).result()
            for thread, pool in ((first, ours), (second, theirs))
        )
        ours.stop_processes()
        alive = [psutil.pid_exists(worker) for worker in (our_worker, their_worker)]
        theirs.stop_processes()
    assert alive == [False, True]
