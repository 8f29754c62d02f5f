# The Beam worker for Dataflow and Flink. See docs/scale.md.
ARG BEAM_VERSION=2.78.0

FROM apache/beam_python3.11_sdk:${BEAM_VERSION} AS beam

FROM python:3.11-bookworm AS install
ARG BEAM_VERSION
# cpu or cuda
ARG DEVICE=cpu
# A TOML file under deploy/ whose models are baked in, in place of the default ones.
ARG CONFIG=""
ENV PATH=/opt/imgsum/venv/bin:$PATH HF_HOME=/opt/imgsum/models PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY constraints.txt ./
# PyPI's torch is the CUDA build.
# hadolint ignore=DL3013
RUN python -m venv /opt/imgsum/venv \
    && case "$DEVICE" in \
        cpu) pip install --no-deps -c constraints.txt torch \
            --index-url https://download.pytorch.org/whl/cpu ;; \
        cuda) pip install -c constraints.txt torch ;; \
        *) echo "DEVICE must be cpu or cuda" >&2; exit 2 ;; \
    esac
COPY pyproject.toml README.md LICENSE ./
COPY imgsum imgsum
# hadolint ignore=DL3013
RUN pip install -c constraints.txt ".[gcp,aws,google]" "apache-beam==${BEAM_VERSION}" && pip check
COPY deploy deploy
RUN python deploy/bake_models.py ${CONFIG:+"$CONFIG"}

FROM python:3.11-slim-bookworm
COPY --from=beam /opt/apache/beam /opt/apache/beam
COPY --from=install /opt/imgsum /opt/imgsum
# Dataflow mounts its GPU driver under /usr/local/nvidia.
ENV PATH=/opt/imgsum/venv/bin:$PATH \
    HF_HOME=/opt/imgsum/models \
    HF_HUB_OFFLINE=1 \
    OMP_NUM_THREADS=1 \
    RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1 \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENTRYPOINT ["/opt/apache/beam/boot"]
