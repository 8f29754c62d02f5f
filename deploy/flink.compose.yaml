# A Flink cluster on one machine, with the versions and settings of deploy/flink. See docs/scale.md.
name: imgsum

x-flink: &flink
  image: flink:1.20.3-scala_2.12-java17
  volumes:
    - beam:/beam:ro
    - artifacts:/tmp/beam-artifact-staging
  # Its image fills the volume `beam`.
  depends_on: [jobserver]
  environment:
    # Flink's scripts append this to the class path.
    HADOOP_CLASSPATH: /beam/*
    # deploy/flink/config.yaml gives the reasons.
    FLINK_PROPERTIES: |
      jobmanager.rpc.address: jobmanager
      taskmanager.numberOfTaskSlots: ${SLOTS:-4}
      parallelism.default: ${SLOTS:-4}
      taskmanager.memory.process.size: 6g
      taskmanager.memory.task.off-heap.size: 512m
      restart-strategy.type: exponential-delay
      restart-strategy.exponential-delay.initial-backoff: 2 s
      restart-strategy.exponential-delay.backoff-multiplier: 2
      restart-strategy.exponential-delay.attempts-before-reset-backoff: 4
      restart-strategy.exponential-delay.reset-backoff-threshold: 10 min
      jobmanager.execution.failover-strategy: full
      classloader.resolve-order: parent-first
      taskmanager.network.sort-shuffle.min-buffers: 32

x-imgsum: &imgsum
  image: imgsum-worker
  volumes:
    - ${DATA:?set DATA to the folder that holds the crawl and the output}:/data
    - ${GOOGLE_APPLICATION_CREDENTIALS:-/dev/null}:/run/google.json:ro
  environment:
    - AWS_ACCESS_KEY_ID
    - AWS_SECRET_ACCESS_KEY
    - AWS_SESSION_TOKEN
    - AWS_DEFAULT_REGION
    - GOOGLE_APPLICATION_CREDENTIALS=${GOOGLE_APPLICATION_CREDENTIALS:+/run/google.json}

services:
  jobmanager:
    <<: *flink
    command: jobmanager
    ports:
      - 127.0.0.1:8081:8081

  taskmanager:
    <<: *flink
    command: taskmanager

  jobserver:
    image: apache/beam_flink1.20_job_server:2.77.0
    command: [--flink-master=jobmanager:8081, --job-host=jobserver]
    volumes:
      - beam:/opt/apache/beam/jars
      - artifacts:/tmp/beam-artifact-staging

  # A task manager reaches its Python workers on localhost.
  workers:
    <<: *imgsum
    command: --worker_pool
    network_mode: service:taskmanager

  # The launcher: docker compose run --rm imgsum build ...
  imgsum:
    <<: *imgsum
    profiles: [launcher]
    entrypoint: imgsum
    depends_on: [jobmanager, jobserver, workers]

volumes:
  artifacts:
  beam:
