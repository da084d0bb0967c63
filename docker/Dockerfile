# Build from the repository's root:
#   docker build -f docker/Dockerfile --target bot -t atelier-bot .
#   docker build -f docker/Dockerfile --target worker -t atelier-worker .
#   docker build -f docker/Dockerfile --target worker -t atelier-worker:cuda --build-arg TORCH_BACKEND=cu130 .
FROM python:3.14-slim AS base

FROM base AS build
ENV VIRTUAL_ENV=/opt/atelier UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN pip install --no-cache-dir uv==0.14.0 && uv venv "$VIRTUAL_ENV"
WORKDIR /source
# The dependencies go first, so that a change to the code does not download them again.
COPY pyproject.toml constraints.txt ./
RUN uv pip install -c constraints.txt -r pyproject.toml --extra cluster

FROM build AS build-bot
COPY . .
RUN uv pip install --no-deps .

FROM build AS build-worker
# cpu, or a CUDA release such as cu130. PyTorch's CUDA builds bring their own libraries and need only the host's driver.
ARG TORCH_BACKEND=cpu
RUN uv pip install --torch-backend "$TORCH_BACKEND" -c constraints.txt -r pyproject.toml --extra worker
COPY . .
RUN uv pip install --no-deps .

FROM base AS run
RUN useradd --uid 1000 --create-home atelier && install -d -o atelier -g atelier -m 700 /data /models
ENV PATH=/opt/atelier/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ATELIER_DATA_DIR=/data \
    ATELIER_MODELS_DIR=/models \
    ATELIER_STUDIO=false
USER 1000
WORKDIR /home/atelier
VOLUME ["/data"]
ENTRYPOINT ["atelier"]

FROM run AS bot
COPY --from=build-bot /opt/atelier /opt/atelier
COPY docker/bot_health.py /opt/
HEALTHCHECK --start-period=30s CMD ["python", "/opt/bot_health.py"]
CMD ["bot"]

FROM run AS worker
COPY --from=build-worker /opt/atelier /opt/atelier
VOLUME ["/models"]
HEALTHCHECK --start-period=60s CMD ["atelier", "health"]
CMD ["worker"]
