import os
import signal
import threading

import pyarrow as pa
import pytest

from imgsum.storage.shards.conditions import ids_where

ENDLESS = "(select count(*) from range(1000000000000) t(i) where i % 7 = length(id)) > 0"


def test_ctrl_c_during_a_condition_is_a_keyboard_interrupt():
    schema, rows = pa.schema([("id", pa.string())]), [{"id": "a"}]
    assert ids_where("id = 'a'", schema, rows, "train") == {"a"}
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        ids_where(ENDLESS, schema, rows, "train")
