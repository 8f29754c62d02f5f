"""Sets up a process of a local pool."""

import os
import signal
import threading
import time

from imgsum.extract.noise import hush_libraries


def start_process(parent: int, beam_flags: tuple[str, ...]) -> None:
    def die_with_parent() -> None:
        # Or it would go on fetching for a job that was killed.
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    # A terminal sends Ctrl-C to every process. The parent answers it, and stops this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()
    hush_libraries()
    if beam_flags:  # such as --s3_endpoint_url
        from apache_beam.io.filesystems import FileSystems
        from apache_beam.options.pipeline_options import PipelineOptions

        FileSystems.set_options(PipelineOptions(list(beam_flags)))
