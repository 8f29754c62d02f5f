"""Python imports this first in the cluster's workers, and in the commands that a test starts."""

from tests.cloud.seal import install
from tests.flink.witness import watch

install()
watch()
