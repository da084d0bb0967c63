# The bot and the worker in one image. Build it from the repository's root:
#   docker build -f docker/Dockerfile -t atelier .
#   docker build -f docker/Dockerfile -t atelier:cuda --build-arg TORCH_BACKEND=cu130 .
FROM python:3.11-slim AS base

FROM base AS build
# cpu, or a CUDA release such as cu130. PyTorch's CUDA builds bring their own libraries and need only the host's driver.
ARG TORCH_BACKEND=cpu
ENV VIRTUAL_ENV=/opt/atelier UV_TORCH_BACKEND=$TORCH_BACKEND UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN pip install --no-cache-dir uv==0.14.0 && uv venv "$VIRTUAL_ENV"
WORKDIR /source
# The dependencies go first, so that a change to the code does not download them again.
COPY pyproject.toml constraints.txt ./
RUN uv pip install -c constraints.txt -r pyproject.toml --extra worker
COPY . .
RUN uv pip install -c constraints.txt ".[worker]"

FROM base
RUN useradd --uid 1000 --create-home atelier && install -d -o atelier -g atelier -m 700 /data /models
COPY --from=build /opt/atelier /opt/atelier
ENV PATH=/opt/atelier/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ATELIER_DATA_DIR=/data \
    ATELIER_MODELS_DIR=/models \
    ATELIER_OPEN_BROWSER=false
USER atelier
WORKDIR /home/atelier
VOLUME ["/data", "/models"]
ENTRYPOINT ["atelier"]
CMD ["serve"]
