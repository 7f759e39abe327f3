# Three images: `docker build --target gateway .`, and likewise `cpu` and `cuda`.
# `--build-arg EXTRA=yolo` adds ultralytics, which is under the AGPL, to the last two.

FROM python:3.11-slim-trixie AS base
ENV PATH=/opt/framescout/bin:$PATH


FROM base AS installer
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
# The image's own pip is too old for dependency groups.
RUN python -m venv /opt/framescout && /opt/framescout/bin/pip install 'pip>=25.1'
COPY pyproject.toml constraints.txt ./

FROM installer AS gateway-packages
RUN pip install --constraint constraints.txt --group gateway

FROM installer AS cpu-packages
ARG EXTRA
# PyPI's torch brings gigabytes of CUDA libraries. This index has one without them.
ARG PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu
RUN pip install --constraint constraints.txt --group cpu ${EXTRA:+--group $EXTRA}

FROM installer AS cuda-packages
ARG EXTRA
RUN pip install --constraint constraints.txt --group cuda ${EXTRA:+--group $EXTRA}

# Apart from the packages, so that a change to the code rebuilds and pushes only a small layer.
FROM installer AS code
COPY . .
RUN pip install --no-deps .


FROM base AS runtime
RUN apt-get update && apt-get install -y --no-install-recommends curl && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --home-dir /tmp framescout && install -d -o framescout /data /models
ENV FRAMESCOUT_HOST=0.0.0.0 FRAMESCOUT_DATA_DIR=/data FRAMESCOUT_LOG_FORMAT=json
VOLUME /data
ENTRYPOINT ["framescout"]

FROM runtime AS service
ARG EXTRA
# For OpenCV, which ultralytics imports.
RUN if [ "$EXTRA" = yolo ]; then \
      apt-get update && apt-get install -y --no-install-recommends libgl1 libglib2.0-0t64 libxcb1 \
      && rm -rf /var/lib/apt/lists/*; \
    fi
# `framescout prefetch` fills this volume, for a start with no network.
ENV HF_HOME=/models/downloads FRAMESCOUT_MODEL_DIR=/models/prepared
VOLUME /models
# They would break up the JSON log.
ENV HF_HUB_DISABLE_PROGRESS_BARS=1
CMD ["serve"]

FROM runtime AS gateway
COPY --from=gateway-packages /opt/framescout /opt/framescout
COPY --from=code /opt/framescout /opt/framescout
USER 10001
CMD ["serve", "gateway"]

# The wheels carry CUDA, and the host lends only its driver.
FROM service AS cuda
COPY --from=cuda-packages /opt/framescout /opt/framescout
COPY --from=code /opt/framescout /opt/framescout
# Where some clusters mount the driver, and the cuBLAS 12 that CTranslate2 looks for by name.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64:/opt/framescout/lib/python3.11/site-packages/nvidia/cublas/lib
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001

FROM service AS cpu
COPY --from=cpu-packages /opt/framescout /opt/framescout
COPY --from=code /opt/framescout /opt/framescout
USER 10001
