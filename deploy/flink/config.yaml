# What imgsum needs of any Flink cluster. ../flink.compose.yaml repeats it, and a test compares them.

# Without checkpoints Flink retries nothing, and Beam's own retry options miss batch jobs.
restart-strategy.type: exponential-delay
restart-strategy.exponential-delay.initial-backoff: 2 s
restart-strategy.exponential-delay.backoff-multiplier: 2
restart-strategy.exponential-delay.attempts-before-reset-backoff: 4
restart-strategy.exponential-delay.reset-backoff-threshold: 10 min
# A dead Python worker is replaced only once all the tasks that shared it have stopped.
jobmanager.execution.failover-strategy: full
# With Beam on the cluster's class path, its classes are loaded once and not for each job.
classloader.resolve-order: parent-first
# Beam's gRPC buffers are off the heap, where Flink allows a task nothing.
taskmanager.memory.task.off-heap.size: 512m
# A job has dozens of shuffles open at once, and Flink would reserve 16 MB of buffers for each.
taskmanager.network.sort-shuffle.min-buffers: 32
